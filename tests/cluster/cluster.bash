# shellcheck shell=bash
# For suites that run inside tools/cluster.
load ../support/checks
load ../support/slurm

# The report at a job's end races with the hub's look at Slurm, so it may or may not have Slurm's verdict.
export ENDED_WELL='(exit 0|COMPLETED)'

setup() {
    cd "$CLUSTER_DIR" || return
    [[ -e workload ]] || install -m 755 "$SJOULE_BUILD_DIR/tests/workload" workload
}

as() { runuser -u "$1" -- "${@:2}" 3>&-; }

# submit SBATCH_ARGUMENT...: as alice. Prints the job's id; its output is ID.out.
submit() { as alice sbatch --parsable --output=%j.out "$@"; }

job_has() { sjoule report "$1" --format json "${@:3}" | holds "$2"; }

# A report asks the agents, but a list has only what their batches have brought to the store.
each_node_has_sent() { sjoule jobs "$1" --format json | holds 'every(.[].nodes[]; .energy.joules > 0)'; }

# Waits until Slurm has its verdict and the hub has that, and leaves the report in ID.json.
finish() {
    eventually left_queue "$1"
    eventually job_has "$1" '.job.state != null and .job.end != null'
    sjoule report "$1" --format json >"$1.json"
}

slurm_says() { [[ $(sacct -nXP -j "$1" -o State,ExitCode | tail -n 1) == "$2" ]]; }

# Slurm delays a requeued job by two minutes, so that its node forgets the last attempt. The slurmd of Slurm 22.05 forgets
# at most once in 2 s, and skips the prolog and the extern step of a job that it still knows.
restart_now() {
    has_restarted() {
        local row state requeued restarts
        row=$(SLURM_TIME_FORMAT=%s squeue --noheader --states=all --jobs "$1" --Format=State,SubmitTime,RestartCnt) || return
        read -r state requeued restarts <<<"$row"
        if [[ $state == PENDING ]] && ((EPOCHSECONDS >= requeued + 2)); then scontrol update "job=$1" StartTime=now; fi
        [[ $state == @(RUNNING|COMPLETED|FAILED) ]] && ((restarts > 0))
    }
    eventually has_restarted "$1"
}

has_report() { eventually has "$1" '^Energy ' "${2:-1}"; }

pid_of() { if [[ $1 == hub ]]; then cat "$CLUSTER_DIR/hub.pid"; else cat "$CLUSTER_DIR/$1/sjouled.pid"; fi; }
is_gone() { [[ ! -e /proc/$1 ]]; }

signal_daemon() {
    local pid
    pid=$(pid_of "$2")
    kill "-$1" "$pid"
    [[ $1 == STOP || $1 == CONT ]] || eventually is_gone "$pid"
}

node_is_heard() {
    local job
    job=$(submit --nodelist "$1" --wrap true) && eventually left_queue "$job" &&
        PATIENCE_SECONDS=3 eventually job_has "$job" '.missing == [] and .energy.joules != null and .energy.coverage != null'
}

# Brings back whichever of hub, n1 and n2 are stopped or dead.
restore_daemons() {
    local daemon
    for daemon in hub n1 n2; do
        kill -CONT "$(pid_of "$daemon")" 2>/dev/null || cluster-ctl start "$daemon"
    done
    eventually node_is_heard n1
    eventually node_is_heard n2
}

hub_is_up() { sjoule nodes && curl -s --noproxy '*' http://127.0.0.1:6842/; }

# restart_hub_with LINE...: those settings, in place of any from an earlier call.
restart_hub_with() {
    signal_daemon TERM hub
    printf '%s\n' "$@" >/etc/sjoule/sjoule.toml.d/test.toml
    cluster-ctl start hub
    eventually hub_is_up
}

# draw NODE PART WATTS, under --simulate.
draw() { echo "$3" >"$CLUSTER_DIR/$1/$2.watts"; }

# doctor_on NODE CONDITION [JQ_OPTION...]: one of its rows there satisfies that. It exits 1 if any row is a problem.
doctor_on() { may_exit 1 cluster-ctl on "$1" sjoule doctor --format json | holds "any($2)" "${@:3}"; }

# in_extern_step NODE JOB COMMAND...: runs it in the cgroups in which pam_slurm_adopt has slurmstepd put a login.
# From Slurm 25.05 on cgroup v1, those of a task are made only then.
in_extern_step() {
    # shellcheck disable=SC2016 # The shell on the node expands them.
    cluster-ctl on "$1" bash -ec 'if [[ -d /sys/fs/cgroup/freezer ]]; then
            step=$(cd /sys/fs/cgroup/freezer && echo slurm*/uid_*/job_"$0"/step_extern)
            folders=(/sys/fs/cgroup/{"freezer/$step",{memory,cpuacct}/"$step"/task_0})
        else
            folders=("$(find /sys/fs/cgroup -path "*/job_$0/step_extern/user")/task_special")
        fi
        for folder in "${folders[@]}"; do
            mkdir -p "$folder"
            echo $$ >"$folder/cgroup.procs"
        done
        exec "$@"' "${@:2}"
}
