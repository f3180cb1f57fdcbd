# shellcheck shell=bash
# For the suites that slow jobs on simulated devices. Settings are read from the devices' own files.
load cluster

export WORK=$CLUSTER_STATE/simulated/simulated-work

# clock_of NODE GPU
clock_of() { cat "$CLUSTER_DIR/$1/sysroot/gpus/nvidia$2.clock_mhz"; }

all_settings() {
    cat "$CLUSTER_DIR"/n[12]/sysroot/{gpus/nvidia*.{clock_mhz,limit_mw},sys/devices/system/cpu/cpufreq/policy*/scaling_max_freq} \
        "$CLUSTER_DIR"/n[12]/sysroot/sys/class/powercap/intel-rapl:0/constraint_0_power_limit_uw
}

setup_file() {
    all_settings >"$CLUSTER_DIR/originals"
    for node in n1 n2; do
        for part in gpu0 gpu1 cpu0; do draw $node $part 350; done
    done
}

is_at_full_speed() { [[ $(all_settings) == "$(<originals)" ]]; }
is_lowered() { [[ $(clock_of "$1" "${2:-0}") != default ]]; }

has_no_journal() {
    # shellcheck disable=SC2016 # The shell on the node expands it.
    for node in n1 n2; do cluster-ctl on $node bash -c '! compgen -G "/run/sjoule/saving/[0-9]*"' || return; done
}

# hold_gpu SBATCH_ARGUMENT...: a job on n1 that reports no progress, and runs until it is cancelled.
hold_gpu() { submit -w n1 --gres gpu:1 --mem 100 --time 10 "$@" --wrap 'sleep 600'; }

stop() {
    scancel "$@"
    eventually queue_is_empty
}

# is_held_back JOB CODE
is_held_back() { job_has "$1" "any(.note_codes[]; . == \"$2\")"; }

limit_of() { squeue --noheader --jobs "$1" --format %l; }
limit_is() { [[ $(limit_of "$1") == "$2" ]]; }

teardown() {
    scancel --user alice
    scancel --user bob
    eventually queue_is_empty
    for daemon in hub n1; do kill -CONT "$(pid_of $daemon)" 2>/dev/null || cluster-ctl start $daemon; done
}
