# shellcheck shell=bash
# For the suites that change Slurm's settings for the simulated GPUs.
load cluster

slurm_is_down() { ! pgrep -x 'slurmctld|slurmd'; }
n1_is_idle() { [[ $(sinfo -h -n n1 -o %T) == idle ]]; }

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
