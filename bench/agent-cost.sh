#!/usr/bin/env bash
# Inside tools/cluster --simulate --profile, with agent-cost.toml and crowded.conf: agent-cost.sh BUILD JOBSxPROCESSESxSECONDS...
# The CPU time of sjouled, of Slurm's profiler and of the bare reads, which sample the same jobs each second during the same seconds.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
install -m 755 "$1/tests/workload" workload
agent=$(<n1/sjouled.pid)

are_working() { (($(pgrep -xc workload) == $1)); }

# submit_jobs COUNT OPTION...
submit_jobs() {
    runuser -u alice -- sbatch --parsable --partition crowded --array "1-$1" --mem $((32 + 2 * processes)) \
        --profile task --output /dev/null --wrap "exec ./workload pulse $processes" "${@:2}"
}

# What one sample needs: the CPU time of the node and of each step, the batch step's freezer and memory, the job's
# present and highest charge, and each process's I/O.
needed_files() {
    find "/proc/$agent/fd" -type l -printf '%l\n' |
        grep -E '/(cpuacct.usage|cpu.stat)$|/step_batch/(user/)?(freezer.state|cgroup.freeze|memory.stat)$|/memory.(.*usage_in_bytes|current|peak)$'
    pgrep -x workload | sed 's|.*|/proc/&/io|'
}

echo "| Jobs | Processes in each | \`sjouled\`, ms a sample | Bare reads | Ratio | Slurm's profiler | Ratio | \`sjouled\`, MB resident | Its peak |"
echo "|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
for load in "${@:2}"; do
    IFS=x read -r jobs processes seconds <<<"$load"
    # Each GPU goes to a job, since the agent reads none while no job holds one.
    with_gpu=$((jobs < 2 ? jobs : 2))
    array=$(submit_jobs $with_gpu --gres gpu:1)
    ((jobs == with_gpu)) || submit_jobs $((jobs - with_gpu)) >/dev/null
    until_true are_working $((jobs * processes))
    # A step's first seconds have extra readings.
    sleep 3
    echo 225 | tee n1/{cpu0,gpu0,gpu1}.watts >/dev/null
    sleep 3
    mapfile -t stepds < <(pgrep -x slurmstepd)
    mapfile -t files < <(needed_files | sort -u)
    ((${#stepds[@]} >= jobs && ${#files[@]} == jobs * (6 + processes) + 1))
    forget_peak_memory "$agent"
    theirs=$(cpu_nanoseconds "${stepds[@]}") start=$EPOCHREALTIME
    times=$(cluster-ctl on n1 "$1/bench/bare-reads" "$seconds" "$agent" "$SJOULE_SYSROOT/sys/class/powercap/intel-rapl:0/energy_uj" "${files[@]}")
    theirs=$(($(cpu_nanoseconds "${stepds[@]}") - theirs))
    awk -v theirs="$theirs" -v start="$start" -v end="$EPOCHREALTIME" -v seconds="$seconds" -v size="$jobs | $processes" \
        -v memory="$(megabytes VmRSS "$agent") | $(megabytes VmHWM "$agent")" '{
            bare = $1 / seconds / 1e6; ours = $2 / seconds / 1e6; theirs /= (end - start) * 1e6
            printf "| %s | %.2f | %.2f | %.2f | %.1f | 1/%.1f | %s |\n", size, ours, bare, ours / bare, theirs, theirs / ours, memory
        }' <<<"$times"

    # Both must have done the work that they were timed on.
    sjoule report "${array}_1" --format json | jq -e '.io.read_bytes > 0 and .cpu.seconds > 0 and .memory.peak_bytes > 0
        and .energy.gpu_joules > 0 and .energy.cpu_joules > 0 and .gpus[0].utilization > 0.1' >/dev/null
    scancel --user alice
    echo 50 | tee n1/{cpu0,gpu0,gpu1}.watts >/dev/null
    until_true queue_is_empty
    [[ -n $(find profile/alice -name "${array}_batch_*.h5" -size +0) ]]
done
