#!/usr/bin/env bash
# sacct-speed.sh BUILD [ROWS [RUNS]]: `sjoule usage --sacct` beside awk summing one column of the same dump.
# It fails if the two disagree on the core-hours.
set -euo pipefail
build=$1 rows=${2:-1000000} runs=${3:-7}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
touch "$work/sjoule.toml"
export SJOULE_CONFIG=$work/sjoule.toml HOME=$work TZ=UTC LC_ALL=C

# Adds a line of seconds and peak KiB to NAME.times.
timed() {
    local name=$1 start=$EPOCHREALTIME
    /usr/bin/time -o "$work/peak" -f %M "${@:2}" >"$work/$name.out"
    echo "$start $EPOCHREALTIME $(<"$work/peak")" | awk '{ print $2 - $1, $3 }' >>"$work/$name.times"
}

median() { sort -g -k "$2" "$work/$1.times" | awk -v column="$2" '{ all[NR] = $column } END { print all[int((NR + 1) / 2)] }'; }

printf '| Dump | Rows | MB | gawk | mawk | sjoule | Times gawk | Times mawk | Peak MB |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n'
for kind in steps jobs narrow; do
    for count in $((rows / 10)) "$rows"; do
        dump=$work/dump.txt
        fields=1- column=12
        [[ $kind != narrow ]] || fields=1,3,4,6,9-12,14,18 column=8
        "$build/bench/sacct-dump" "$count" "${kind/narrow/jobs}" | cut -d '|' -f "$fields" >"$dump"
        rm -f "$work"/*.times
        for ((run = 0; run < runs; run++)); do
            for program in gawk mawk; do
                timed "$program" "$program" -F '|' "{ sum += \$$column } END { print sum }" "$dump"
            done
            timed sjoule "$build/bin/sjoule" usage --sacct "$dump" --format json
        done
        hours=$(awk -F '|' -v column="$column" '$1 !~ /\./ { sum += $column } END { printf "%.3f", sum / 3600 }' "$dump")
        jq -e --argjson hours "$hours" '(map(.core_hours) | add) / $hours - 1 | fabs < 1e-6' "$work/sjoule.out" >/dev/null ||
            { echo "sjoule's core-hours are not awk's $hours" >&2 && exit 1; }
        echo "$kind $count $(stat -c %s "$dump") $(median gawk 1) $(median mawk 1) $(median sjoule 1) $(median sjoule 2)" |
            awk '{ printf "| %s | %d | %.0f | %.3f s | %.3f s | %.3f s | %.1f | %.1f | %.0f |\n",
                   $1, $2, $3 / 1e6, $4, $5, $6, $6 / $4, $6 / $5, $7 * 1024 / 1e6 }'
    done
done
