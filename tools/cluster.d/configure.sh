# shellcheck shell=bash
# Writes the cluster's private /etc: logins, Slurm and sjoule.

add_login() {
    local name=$1 id=$2 home=$CLUSTER_STATE/home/$1
    while getent passwd "$id" >/dev/null || getent group "$id" >/dev/null; do id=$((id + 1)); done
    sed -i "/^$name:/d" /etc/passwd /etc/group /etc/shadow
    echo "$name:x:$id:$id::$home:/bin/bash" >>/etc/passwd
    echo "$name:x:$id:" >>/etc/group
    echo "$name:*:19000::::::" >>/etc/shadow
    install -d -o "$id" -g "$id" -m 700 "$home"
}

configure_hosts_and_logins() {
    mkdir "$CLUSTER_STATE/home"
    add_login alice 42001
    add_login bob 42002
    add_login sjoule 42003
    rm -f /etc/hosts /etc/resolv.conf
    printf '127.0.0.1 localhost\n127.0.1.1 head\n127.0.1.2 n1\n127.0.1.3 n2\n' >/etc/hosts
    sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
    # su and login shells make PATH anew.
    sed -i -E "s|^(ENV_(SU)?PATH\s+PATH=)|\1$CLUSTER_PATH:|" /etc/login.defs
    {
        echo "export PATH=$CLUSTER_PATH:\$PATH"
        env | sed -nE 's/^(CLUSTER_DIR|OMPI_MCA_[a-z_]+)=/export &/p'
    } >/etc/profile.d/sjoule-cluster.sh
}

# Standard input, then the --slurm-conf lines. A setting that they repeat is left out, or Slurm would complain.
with_extra_lines() {
    awk -F = -v extra="$CLUSTER_STATE/extra-slurm.conf" '
        BEGIN { while ((getline <extra) > 0) repeated[tolower($1)] = 1 }
        $1 == "NodeName" || $1 == "PartitionName" || !(tolower($1) in repeated)'
    cat "$CLUSTER_STATE/extra-slurm.conf"
}

# What the cluster needs in order to run at all, and what docs/installing.md asks of a site.
needed_slurm_settings() {
    cat <<TEXT
# Slurm has no default for these.
ClusterName=test
SlurmctldHost=head
# All the daemons share one machine, so each needs files of its own that go when the cluster does.
StateSaveLocation=/run/slurmctld
SlurmdSpoolDir=$CLUSTER_STATE/slurmd-%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmctldLogFile=$CLUSTER_DIR/log/slurmctld.log
SlurmdLogFile=$CLUSTER_DIR/log/%n-slurmd.log
TmpFS=$CLUSTER_STATE/tmp-%n
# No mail may leave the cluster.
MailProg=$CLUSTER_STATE/lib/mail.sh
# Jobs need these to get GPUs. Slurm 22.05's default, select/linear, starts a --gres=gpu:1 job with none of the typed GPUs.
GresTypes=gpu
SelectType=select/cons_tres
# The installation page asks for these.
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
JobAcctGatherType=jobacct_gather/cgroup
PrologFlags=Contain
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=head
TEXT
}

# tuned_slurm_settings MEMORY_MIB: jobs share a node's memory, and start, end and are requeued without delay.
tuned_slurm_settings() {
    cat <<TEXT
# --defaults leaves these out.
SelectTypeParameters=CR_Core_Memory
DefMemPerNode=$(($1 / 4 < 1024 ? $1 / 4 : 1024))
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
AuthInfo=cred_expire=10
KillWait=5
ReturnToService=2
MpiDefault=none
JobSubmitPlugins=lua
AccountingStorageTRES=gres/gpu
TEXT
}

# Writes gres.conf, and prints the Gres of each node.
configure_gpus() {
    local gres=Gres=gpu:2 node gpu
    if [[ $CLUSTER_DEFAULTS == yes ]]; then
        gres=Gres=gpu:a100:2
        echo '# Sites keep one file for all their nodes, with a line for each device.'
        echo AutoDetect=off
        for node in $CLUSTER_NODES; do
            for gpu in 0 1; do echo "NodeName=$node Name=gpu Type=a100 File=/run/gpus/nvidia$gpu"; done
        done
    else
        echo "Name=gpu File=/run/gpus/nvidia[0-1]"
    fi >/etc/slurm/gres.conf
    if grep -qi '^GresTypes=.*shard' "$CLUSTER_STATE/extra-slurm.conf"; then gres+=,shard:8; fi
    if grep -qi '^GresTypes=.*mps' "$CLUSTER_STATE/extra-slurm.conf"; then gres+=,mps:200; fi
    echo "$gres"
}

# An emulated node is slow, so there a job gets the second one only if it asks for that partition.
partitions() {
    if [[ -d /host$CLUSTER_STATE/vm ]]; then
        printf 'PartitionName=main Nodes=n1 Default=YES\nPartitionName=both Nodes=n1,n2\n'
    else
        echo "PartitionName=main Nodes=n1,n2 Default=YES"
    fi
}

configure_slurm() {
    local hardware memory_mib node gres='' profiler=''
    rm -rf /etc/slurm
    mkdir /etc/slurm
    hardware=$(slurmd -C | grep -oE 'CPUs=.*ThreadsPerCore=[0-9]+')
    memory_mib=$(awk '/^MemTotal/ { print int($2 / 1024 / 2) }' /proc/meminfo)
    [[ $CLUSTER_SIMULATE == no ]] || gres=$(configure_gpus)
    if [[ ${CLUSTER_PROFILE:-} == yes ]]; then
        profiler=$'AcctGatherProfileType=acct_gather_profile/hdf5\nJobAcctGatherFrequency=task=1'
        install -d -m 755 "$CLUSTER_DIR/profile"
        printf 'ProfileHDF5Dir=%s\nProfileHDF5Default=Task\n' "$CLUSTER_DIR/profile" >/etc/slurm/acct_gather.conf
    fi
    with_extra_lines >/etc/slurm/slurm.conf <<TEXT
$(needed_slurm_settings)
$([[ $CLUSTER_DEFAULTS == yes ]] || tuned_slurm_settings "$memory_mib")
$profiler
$(for node in $CLUSTER_NODES; do echo "NodeName=$node Port=1700${node#n} $hardware RealMemory=$memory_mib $gres"; done)
$(partitions)
TEXT
    chown "$(slurm_user)" /run/slurmctld
    if grep -qi '^AuthType=auth/slurm' /etc/slurm/slurm.conf; then
        head -c 1024 /dev/urandom | install -o "$(slurm_user)" -m 600 /dev/stdin /etc/slurm/slurm.key
    fi
    # The nodes share the real cores, so ConstrainCores would pin both to the same ones.
    cat >/etc/slurm/cgroup.conf <<TEXT
# The cluster makes its own cgroups, in which no systemd runs.
CgroupPlugin=cgroup/v$(cgroup_version)
IgnoreSystemd=yes
# The installation page asks for this.
ConstrainRAMSpace=yes
TEXT
    echo "optional $CLUSTER_STATE/lib/spank_sjoule.so program=$CLUSTER_STATE/bin/sjoule agent=$CLUSTER_STATE/lib/restore-agent" \
        >/etc/slurm/plugstack.conf
    sed "s|@SJOULE_CARBON_HOOK@|$CLUSTER_STATE/lib/carbon.lua|" "$CLUSTER_STATE/lib/job_submit.lua" >/etc/slurm/job_submit.lua
    if [[ $CLUSTER_DEFAULTS == no ]]; then
        echo ConstrainSwapSpace=yes >>/etc/slurm/cgroup.conf
        sed -i 's/hold_seconds = 180/hold_seconds = 20/' /etc/slurm/job_submit.lua
    fi
}

configure_sjoule() {
    rm -rf /etc/sjoule
    mkdir -p /etc/sjoule/sjoule.toml.d
    install -d -o sjoule -g sjoule -m 700 "$CLUSTER_DIR/hub"
    cat >/etc/sjoule/sjoule.toml <<TEXT
# The installation page asks for these.
hub.host = "head"
hub.user = "$([[ $CLUSTER_DEFAULTS == yes ]] && id -u sjoule || echo sjoule)"
slurm.cluster = "test"
# Neither files nor mail may leave the cluster.
hub.store = "$CLUSTER_DIR/hub/sjoule.db"
agent.spool = "/run/node/spool"
mail.sendmail = "$CLUSTER_STATE/lib/mail.sh"
# The probes are the whole kernel's, so they are loaded only in a virtual machine.
files.enabled = $([[ -d /host$CLUSTER_STATE/vm ]] && echo true || echo false)
TEXT
    [[ $CLUSTER_DEFAULTS == yes ]] || tuned_sjoule_settings >>/etc/sjoule/sjoule.toml
    cp "$CLUSTER_STATE/extra.toml" /etc/sjoule/sjoule.toml.d/config-option.toml
}

tuned_sjoule_settings() {
    cat <<'TEXT'
# --defaults leaves these out.
sampling.interval = "1s"
sampling.batch = "1s"
slurm.refresh = "1s"
mail.domain = "example.invalid"
TEXT
    [[ $CLUSTER_SIMULATE == no ]] || printf 'power.cpu_idle_watts = 50\npower.gpu_idle_watts = 50\n'
}
