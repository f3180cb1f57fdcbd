#!/usr/bin/env bash
# Inside tools/cluster --profile, with agent-cost.toml and crowded.conf: agent-cost.sh BUILD SECONDS [JOBSxPROCESSES...]
# The CPU time of sjouled and of Slurm's profiler, which sample the same jobs each second during the same seconds.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
seconds=$2
loads=("${@:3}")
((${#loads[@]})) || loads=(8x1 128x1 1x128)
install -m 755 "$1/tests/workload" workload
agent=$(<n1/sjouled.pid)

are_working() { (($(pgrep -xc workload) == $1)); }

echo "| Jobs | Processes in each | sjouled, ms a sample | Slurm's profiler | Ratio | sjouled, MB | Its peak | slurmstepd, MB |"
echo "|---|---|---|---|---|---|---|---|"
for load in "${loads[@]}"; do
    jobs=${load%x*} processes=${load#*x}
    array=$(runuser -u alice -- sbatch --parsable --partition crowded --array "1-$jobs" --mem $((32 + 2 * processes)) \
        --profile task --output /dev/null --wrap "exec ./workload pulse $processes")
    until_true are_working $((jobs * processes))
    # A step's first seconds have extra readings.
    sleep 6
    mapfile -t stepds < <(pgrep -x slurmstepd)
    ((${#stepds[@]} >= jobs))
    forget_peak_memory "$agent"
    ours=$(cpu_nanoseconds "$agent") theirs=$(cpu_nanoseconds "${stepds[@]}")
    sleep "$seconds"
    ours=$(($(cpu_nanoseconds "$agent") - ours)) theirs=$(($(cpu_nanoseconds "${stepds[@]}") - theirs))
    awk -v ours="$ours" -v theirs="$theirs" -v seconds="$seconds" -v size="$jobs | $processes" \
        -v memory="$(megabytes VmRSS "$agent") | $(megabytes VmHWM "$agent") | $(megabytes VmRSS "${stepds[@]}")" \
        'BEGIN { printf "| %s | %.2f | %.1f | 1/%.1f | %s |\n", size, ours / seconds / 1e6, theirs / seconds / 1e6, theirs / ours, memory }'

    # Both must have done the work that they were timed on.
    sjoule report "${array}_1" --format json | jq -e '.io.read_bytes > 0 and .cpu.seconds > 0 and .memory.peak_bytes > 0' >/dev/null
    scancel "$array"
    until_true queue_is_empty
    [[ -n $(find profile/alice -name "${array}_batch_*.h5" -size +0) ]]
done
