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
    sed -i -E "s|^(ENV_(SU)?PATH\s+PATH=)|\1$CLUSTER_STATE/bin:|" /etc/login.defs
    {
        echo "export PATH=$CLUSTER_STATE/bin:\$PATH"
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

configure_slurm() {
    local hardware memory_mib node gres='' profiler=''
    rm -rf /etc/slurm
    mkdir /etc/slurm
    hardware=$(slurmd -C | grep -oE 'CPUs=.*ThreadsPerCore=[0-9]+')
    memory_mib=$(awk '/^MemTotal/ { print int($2 / 1024 / 2) }' /proc/meminfo)
    if [[ $CLUSTER_SIMULATE == yes ]]; then
        gres=Gres=gpu:2
        if grep -qi '^GresTypes=.*shard' "$CLUSTER_STATE/extra-slurm.conf"; then gres+=,shard:8; fi
        if grep -qi '^GresTypes=.*mps' "$CLUSTER_STATE/extra-slurm.conf"; then gres+=,mps:200; fi
        echo "Name=gpu File=/run/gpus/nvidia[0-1]" >/etc/slurm/gres.conf
    fi
    if [[ ${CLUSTER_PROFILE:-} == yes ]]; then
        profiler=$'AcctGatherProfileType=acct_gather_profile/hdf5\nJobAcctGatherFrequency=task=1'
        install -d -m 755 "$CLUSTER_DIR/profile"
        printf 'ProfileHDF5Dir=%s\nProfileHDF5Default=Task\n' "$CLUSTER_DIR/profile" >/etc/slurm/acct_gather.conf
    fi
    with_extra_lines >/etc/slurm/slurm.conf <<TEXT
ClusterName=test
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=/run/slurmctld
SlurmdSpoolDir=$CLUSTER_STATE/slurmd-%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmctldLogFile=$CLUSTER_DIR/log/slurmctld.log
SlurmdLogFile=$CLUSTER_DIR/log/%n-slurmd.log
TmpFS=$CLUSTER_STATE/tmp-%n
MailProg=$CLUSTER_STATE/lib/mail.sh
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
JobAcctGatherType=jobacct_gather/cgroup
PrologFlags=Contain
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerNode=$((memory_mib / 4 < 1024 ? memory_mib / 4 : 1024))
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
AuthInfo=cred_expire=10
KillWait=5
ReturnToService=2
MpiDefault=none
JobSubmitPlugins=lua
GresTypes=gpu
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=head
AccountingStorageTRES=gres/gpu
$profiler
$(for node in $CLUSTER_NODES; do echo "NodeName=$node Port=1700${node#n} $hardware RealMemory=$memory_mib $gres"; done)
PartitionName=main Nodes=${CLUSTER_NODES// /,} Default=YES MaxTime=INFINITE State=UP
TEXT
    # The nodes share the real cores, so ConstrainCores would pin both to the same ones.
    cat >/etc/slurm/cgroup.conf <<TEXT
CgroupPlugin=cgroup/v$(cgroup_version)
ConstrainRAMSpace=yes
ConstrainSwapSpace=yes
IgnoreSystemd=yes
TEXT
    echo "optional $CLUSTER_STATE/lib/spank_sjoule.so program=$CLUSTER_STATE/bin/sjoule" >/etc/slurm/plugstack.conf
    sed "s|@SJOULE_CARBON_HOOK@|$CLUSTER_STATE/lib/carbon.lua|; s/hold_seconds = 180/hold_seconds = 20/" \
        "$CLUSTER_STATE/lib/job_submit.lua" >/etc/slurm/job_submit.lua
}

configure_sjoule() {
    rm -rf /etc/sjoule
    mkdir -p /etc/sjoule/sjoule.toml.d
    install -d -o sjoule -g sjoule -m 700 "$CLUSTER_DIR/hub"
    cat >/etc/sjoule/sjoule.toml <<TEXT
[hub]
host = "head"
store = "$CLUSTER_DIR/hub/sjoule.db"

[agent]
spool = "/run/node/spool"

[sampling]
interval = "1s"
batch = "1s"

[files]
# The probes are the whole kernel's, so they are loaded only in a virtual machine.
enabled = $([[ -d /host$CLUSTER_STATE/vm ]] && echo true || echo false)

[slurm]
cluster = "test"
refresh = "1s"

[mail]
sendmail = "$CLUSTER_STATE/lib/mail.sh"
domain = "example.invalid"
TEXT
    if [[ $CLUSTER_SIMULATE == yes ]]; then
        printf '\n[power]\ncpu_idle_watts = 50\ngpu_idle_watts = 50\n' >>/etc/sjoule/sjoule.toml
    fi
    cp "$CLUSTER_STATE/extra.toml" /etc/sjoule/sjoule.toml.d/config-option.toml
}
