#!/usr/bin/env bash
# What carbon-aware starts save on three real traces and three grids, as the rows of the table in docs/simulate.md.
# Usage: bench/carbon.sh BUILD DATA [DAYS [GRID...]]. Each trace is repeated to fill DAYS of 2022.
set -euo pipefail
sjoule=$1/bin/sjoule data=$2 days=${3:-181}
grids=("${@:4}")
((${#grids[@]} > 0)) || grids=(DE NL FR)
[[ -d $data/traces ]] || { echo "The traces are not at $data, so carbon-aware starts are not measured." && exit 0; }
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export SJOULE_CONFIG=$work/none.toml HOME=$work TZ=UTC
touch "$SJOULE_CONFIG"

# Each prints submit, run, size, limit, user and name. SURF's sizes are all alike, and FAU has no time of submission.
surf() { gawk -F , 'NR > 1 { print $2 / 1000, $3 / 1000, 1, -1, -1, -1 }' "$data/traces/surf-2022-10.csv"; }
eagle() { gawk -F , 'NR > 1 { gsub(/[-:]/, " ", $11); print mktime($11), $14, $7, $6, $2, $16 }' "$data/traces/eagle-2019-01.csv"; }
fau() { gawk -F , 'NR > 1 { print $4, $5, $9, $7, $11, -1 }' "$data/traces/fau-2023-02.csv"; }

# A copy follows after whole days, so that jobs keep their times of day.
as_swf() {
    sort -n -s | gawk -v days="$days" '
        { submit[NR] = $1; rest[NR] = sprintf("-1 %d %d -1 -1 %d %d -1 1 %s -1 %s -1 -1 -1 -1", $2, $3, $3, $4, $5, $6) }
        END {
            period = int((submit[NR] - submit[1]) / 86400 + 1) * 86400
            for (shift = 0; shift < days * 86400; shift += period)
                for (i = 1; i <= NR && submit[i] - submit[1] + shift < days * 86400; i++) print ++id, submit[i] + shift, rest[i]
        }'
}

replay() {
    "$sjoule" simulate --swf "$work/$1.swf" --intensity "$data/carbon/$2-2022.csv" --start 2022-01-01 --load "$3" \
        --forecast-error "$4" --format json 2>"$work/notes-$1-$2" || { cat "$work/notes-$1-$2" >&2 && return 1; }
}

# shellcheck disable=SC2016 # They are jq's variables.
format='def tenth: (. * 10 | round) as $n | "\(if $n < 0 then "-" else "" end)\($n | fabs / 10 | floor).\(($n | fabs) % 10)";
        def saved: .job_saving * 100 | tenth;
        def hours: .p95_wait_seconds / 3600 | tenth;
        def share: "\(.[2].job_saving / .[3].job_saving * 100 | floor)%";'

rows_of() {
    for load in 30% 60% 90%; do
        replay "$1" "$2" "$load" 15% | jq -r "$format"' "| \($name) | \(.[1] | saved) | \(.[2] | saved) | \(.[3] | saved) | \(.[2].cluster_saving * 100 | tenth) | \(.[0] | hours) | \(.[1] | hours) | \(.[2] | hours) |"' \
            --arg name "$1 | $2 | $load"
    done >"$work/rows-$1-$2"
    for case in "30% 15%" "30% 5%" "30% 0" "3% 15%" "3% 0"; do replay "$1" "$2" "${case% *}" "${case#* }"; done |
        jq -rs "$format"' "| \($name) | \(map(share) | join(" | ")) |"' --arg name "$1 | $2" >"$work/shares-$1-$2"
}

for trace in surf eagle fau; do
    "$trace" | as_swf >"$work/$trace.swf"
    pids=()
    for grid in "${grids[@]}"; do
        rows_of "$trace" "$grid" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
done
echo '| Trace | Grid | Load | Saved, each for itself | Saved, planner | Bound | Cluster, planner | p95, no delay | p95, each for itself | p95, planner |'
cat "$work"/rows-*
echo '| Trace | Grid | Error 15% | Error 5% | No error | Error 15%, tenfold size | No error, tenfold size |'
cat "$work"/shares-*
