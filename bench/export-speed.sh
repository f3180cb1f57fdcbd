#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: export-speed.sh BUILD JOBS... times, for a new store of each size, the import
# of a dump and the export of its jobs, and then the export and the backup of as many measured jobs.
# It fails unless each export has every job once, with the core-hours that were put in.
set -euo pipefail
# shellcheck source=bench/hub_store.sh
source "$(dirname "$0")/hub_store.sh"

empty_store() {
    stop_daemon hub.pid
    rm -f hub/sjoule.db hub/sjoule.db-{wal,shm} backup.db
}

# measure JOBS LABEL COMMAND...: prints a row, and leaves the command's output in out.txt.
measure() {
    local before
    until_true hub_is_idle
    forget_peak_memory "$(<hub.pid)"
    before=$(hub_cpu_seconds)
    /usr/bin/time -o time.txt -f '%e %M' "${@:3}" >out.txt
    awk -v row="$2 | $1" -v before="$before" -v after="$(hub_cpu_seconds)" -v hub="$(megabytes VmHWM "$(<hub.pid)")" \
        '{ printf "| %s | %.1f s | %.1f s | %.0f MB | %.0f MB |\n", row, $1, after - before, hub, $2 * 1024 / 1e6 }' time.txt
}

# csv_has JOBS CORE_SECONDS
csv_has() {
    awk -F , -v jobs="$1" -v wanted="$2" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        !seen[$1]++ { count++ }
        { sum += $at["job.cpus"] * $at["job.elapsed_seconds"] }
        END { exit !(NR == jobs + 1 && count == jobs && sum > wanted * 0.999999 && sum < wanted * 1.000001) }' out.txt
}

echo "| Work | Jobs | Time | The hub's CPU time | The hub's peak | The command's peak |"
echo "|---|--:|--:|--:|--:|--:|"
for size in "${@:2}"; do
    # A job has 3.5 rows on average.
    "$1/bench/sacct-dump" $((4 * size)) steps | awk -F '|' -v jobs="$size" 'NR == 1 || (count += $1 !~ /\./) <= jobs' >dump.txt
    core_seconds=$(awk -F '|' '$1 !~ /\./ { sum += $12 } END { printf "%.0f", sum }' dump.txt)
    empty_store
    start_hub
    measure "$size" "\`import\`, without steps" sjoule import <("$1/bench/sacct-dump" "$size" jobs)
    sjoule usage --format json | jq -e "map(.jobs) | add == $size" >/dev/null

    empty_store
    start_hub
    measure "$size" "\`import\`, with steps" sjoule import dump.txt
    measure "$size" "Those jobs as CSV" sjoule jobs --all-users --format csv
    csv_has "$size" "$core_seconds"

    empty_store
    core_seconds=$("$1/bench/fill-store" 1000000 "$size")
    start_hub
    until_true has_added_up 0
    measure "$size" "Measured jobs as CSV" sjoule jobs --all-users --format csv
    csv_has "$size" "$core_seconds"
    measure "$size" "As JSON, by energy" sjoule jobs --all-users --format json --sort energy
    (($(wc -l <out.txt) == size + 2))
    measure "$size" "\`backup\`" sjoule-hub backup backup.db 2>/dev/null
done
