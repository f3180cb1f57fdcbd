#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: policy-replay.sh BUILD GPUS DAYS times `sjoule policy replay` on a cluster of
# that size, and on 100 GPUs in both formats of a block. It fails unless each replay names just the jobs that are idle,
# and both formats give the same answer.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
build=$1 days=$3 end=$(date +%s)
rules=$(dirname "$0")/../packaging/policy-berzelius.toml

# The first job has one GPU, and some hours of series to read.
report() { sjoule report 1000000; }

# timed_reports COMMAND...: the median and the slowest in milliseconds, of those made until the command fails.
timed_reports() {
    while timed 1 report && echo && "$@"; do sleep 0.1; done | cut -d ' ' -f 1 | sort -g | xargs |
        awk '{ printf "%d (%d)", $(int((NF + 1) / 2)), $NF }'
}
is_before() { ((SECONDS < $1)); }

# measure NAME GPUS [released]
measure() {
    local hub cpu alone during replay
    stop_daemon hub.pid
    rm -f hub/sjoule.db* times.txt
    "$build/bench/fill-gpu-store" "$2" "$days" "$end" "${@:3}" | sort >idle.txt
    chown -R sjoule hub
    cluster-ctl start hub
    # The check of the store at the hub's start would count as the replay's work.
    until_true bash -c "sjoule doctor --format json | grep -q 'structure was sound'"
    hub=$(<hub.pid)
    report >out.txt
    alone=$(timed_reports is_before $((SECONDS + 2)))

    forget_peak_memory "$hub"
    cpu=$(awk '{ print $14 + $15 }' "/proc/$hub/stat")
    (
        trap 'touch times.txt' EXIT
        start=$EPOCHREALTIME
        sjoule policy replay --rules "$rules" --format json >"$1.json"
        echo "$start $EPOCHREALTIME" >times.txt
    ) &
    replay=$!
    during=$(timed_reports test ! -e times.txt)
    wait "$replay"
    cpu=$(awk -v before="$cpu" -v hz="$(getconf CLK_TCK)" '{ printf "%.1f", ($14 + $15 - before) / hz }' "/proc/$hub/stat")

    [[ -s idle.txt ]]
    for action in warn would_cancel; do
        jq -r --arg action "$action" '.[] | select(.action == $action) | .job' "$1.json" | sort | diff - idle.txt
    done
    echo "| $2 | ${3:-current} | $(($(stat -c %s hub/sjoule.db) / 1000000)) | $(wc -l <idle.txt)" \
        "| $(awk '{ printf "%.1f", $2 - $1 }' times.txt) | $cpu | $(megabytes VmHWM "$hub") | $alone | $during |"
}

echo "| GPUs | Blocks | Store, MB | Idle jobs | Replay, s | The hub's CPU, s | Its peak, MB | \`report\` before, ms | During the replay, ms |"
echo "|--:|---|--:|--:|--:|--:|--:|--:|--:|"
measure released 100 released
measure small 100
cmp released.json small.json
(($2 == 100)) || measure whole "$2"
