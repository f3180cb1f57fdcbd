# shellcheck shell=bash
# For the suites that change Slurm's settings for the simulated GPUs.
load cluster

slurm_is_down() { ! pgrep -x 'slurmctld|slurmd'; }
n1_is_idle() { [[ $(sinfo -h -n n1 -o %T | sort -u) == idle ]]; }

# Starts slurmctld and n1's slurmd anew, with no memory of the nodes' GPUs. Job ids go on rising.
restart_slurm() {
    eventually queue_is_empty
    scontrol shutdown
    eventually slurm_is_down
    rm -f /run/slurmctld/node_state*
    setsid slurmctld -D -i </dev/null >>log/slurmctld.log 2>&1 3>&- &
    setsid cluster-ctl on n1 slurmd -D -N n1 </dev/null >>log/n1-slurmd.log 2>&1 3>&- &
    eventually n1_is_idle
}

# hold NAME SBATCH_ARGUMENT...: a job on n1 that runs $FIRST, and then waits for let_go. Its id is left in NAME.id.
hold() {
    rm -f "$1".*
    submit -w n1 --mem 100 --output "$1.out" "${@:2}" \
        --wrap "${FIRST:-true}; touch $1.started; until [ -e $1.go ]; do sleep 0.3; done" >"$1.id"
    eventually test -e "$1.started"
}

# let_go NAME: leaves the job's report in NAME.json.
let_go() {
    touch "$1.go"
    finish "$(<"$1.id")"
    cp "$(<"$1.id").json" "$1.json"
}

# layout CONSTRAIN_DEVICES GRES GRES_CONF_LINE...
layout() {
    sed -i '/^ConstrainDevices/d' /etc/slurm/cgroup.conf
    echo "ConstrainDevices=$1" >>/etc/slurm/cgroup.conf
    sed -i -E "s/ Gres=.*/ Gres=$2/" /etc/slurm/slurm.conf
    printf '%s\n' "${@:3}" >/etc/slurm/gres.conf
    restart_slurm
}

# ./can-open prints the minor number of each GPU that its caller may open.
write_can_open() {
    # With no driver behind the files, opening one always fails, but with EPERM only if the job's cgroup denies it.
    # Where NVIDIA's driver is loaded, the kernel is asked without opening, since that would reach a real GPU.
    cat >can-open <<'TEXT'
#!/bin/bash
for minor in 0 1; do
    if grep -qE '^ *195 ' /proc/devices; then
        [[ ! -r /run/gpus/nvidia$minor ]] || echo $minor
    else
        (: </run/gpus/nvidia$minor) 2>&1 | grep -q 'Operation not permitted' || echo $minor
    fi
done
TEXT
    chmod 755 can-open
}

# A Prolog and an Epilog that note whether n1's agent holds the GPUs, as ./holds-gpus tells.
add_site_scripts() {
    cat >holds-gpus <<TEXT
#!/bin/bash
[[ -n \$(/usr/bin/find "/proc/\$(<"$CLUSTER_DIR/n1/sjouled.pid")/fd" -lname '*/gpus' 2>/dev/null) ]]
TEXT
    # Each looks at once, and then for as long as the test wants.
    cat >site-script <<TEXT
#!/bin/bash
cd "$CLUSTER_DIR"
while true; do
    if ./holds-gpus; then echo held; else echo free; fi >>"\$SLURM_SCRIPT_CONTEXT.\$SLURM_JOB_ID"
    [[ -e linger ]] || exit 0
    /bin/sleep 0.2
done
TEXT
    chmod 755 holds-gpus site-script
    printf '%s=%s/site-script\n' Prolog "$CLUSTER_DIR" Epilog "$CLUSTER_DIR" >>/etc/slurm/slurm.conf
}

# saw_only WORD CONTEXT NAME
saw_only() { [[ $(sort -u "${2}_slurmd.$(<"$3.id")") == "$1" ]]; }
has_looked() { (($(wc -l <"epilog_slurmd.$(<"$1.id")") >= $2)); }
