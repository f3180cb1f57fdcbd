#!/usr/bin/env bash
# What delays and power-down save on three real traces and three grids, as the rows of the tables in docs/simulate.md.
# A run of full length fails if delays lose.
# Usage: bench/carbon.sh BUILD DATA [DAYS [GRID...]]. Each trace is repeated to fill DAYS of 2022.
# SEEDS is how many seeds the planner is averaged over, and TABLES chooses from "delays power shares".
set -euo pipefail
sjoule=$1/bin/sjoule data=$2 days=${3:-181} seeds=${SEEDS:-8}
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

# The arguments are the trace, the grid, the load, the strategies, and more options.
replay() {
    "$sjoule" simulate --swf "$work/$1.swf" --intensity "$data/carbon/$2-2022.csv" --start 2022-01-01 --load "$3" \
        --strategy "$4" "${@:5}" --format json 2>"$work/notes" || { cat "$work/notes" >&2 && return 1; }
}

# shellcheck disable=SC2016 # They are jq's variables.
format='def tenth: (. * 10 | round) as $n | "\(if $n < 0 then "-" else "" end)\($n | fabs / 10 | floor).\(($n | fabs) % 10)";
        def percent: . * 100 | tenth;
        def hours: . / 3600 | tenth;
        def minutes: . / 60 | tenth;
        def mean(name; field): map(select(.strategy == name) | field) | add / length;
        def row: "| \($name) | \(map(tostring) | join(" | ")) |";'

# It reads the results of one or more replays as one list.
row_of() { jq -rs --arg name "$1" "$format add | $2 | row"; }

delays_case() {
    replay "$@" each-for-itself,planner,bound >"$work/case"
    for ((seed = 2; seed <= seeds; seed++)); do replay "$@" planner --seed "$seed"; done >>"$work/case"
    # shellcheck disable=SC2016 # They are jq's variables.
    row_of "$1 | $2 | $3" '[(("each-for-itself", "planner", "bound") as $each | mean($each; .job_saving) | percent),
        (mean("planner"; .cluster_saving) | percent),
        (("no-delay", "each-for-itself", "planner") as $each | mean($each; .p95_wait_seconds) | hours)]' <"$work/case"
    jq -se --arg name "$3" "$format"' add | ([mean("planner"; .job_saving), mean("planner"; .cluster_saving)] | min >= -0.001) and
        ($name != "90%" or mean("planner"; .p95_wait_seconds) <= 1.1 * mean("no-delay"; .p95_wait_seconds))' "$work/case" >/dev/null ||
        losses+=("$*")
}

delays_table() {
    echo '| Trace | Grid | Load | Saved, each for itself | Saved, planner | Bound | Cluster, planner | p95, no delay | p95, each for itself | p95, planner |'
    for load in 90% 60% 30%; do
        for trace in "${traces[@]}"; do
            for grid in "${grids[@]}"; do delays_case "$trace" "$grid" "$load"; done
        done
    done
    echo "Cases that lose over 0.1% of carbon, or at 90% load add over 10% to p95: ${losses[*]:-none}"
}

shares_table() {
    echo '| Trace | Grid | Error 15% | Error 5% | No error | Error 15%, tenfold size | No error, tenfold size |'
    for trace in "${traces[@]}"; do
        for grid in "${grids[@]}"; do
            for case in "30% 15%" "30% 5%" "30% 0" "3% 15%" "3% 0"; do
                replay "$trace" "$grid" "${case% *}" planner,bound --forecast-error "${case#* }" |
                    jq '[.[1].job_saving / .[2].job_saving * 100 | floor]'
            done | row_of "$trace | $grid" .
        done
    done
}

# FAU's sizes are hardware threads, and most of its nodes have 128.
power_table() {
    echo '| Trace | Units in a node | Load | Idle energy removed | All energy saved | Added mean wait, min | Added p95, min | Recommended, s | Cluster carbon: power-down, with a blind planner, with the planner | Boots: the same | Mean wait, h: blind, planner |'
    for case in "eagle 1" "fau 1" "fau 128" "surf 1"; do
        for load in 30% 60%; do
            replay "${case% *}" "${grids[0]}" "$load" power-down,planner-power-down,blind-power-down,suspend-times \
                --power-down 15m --boot 4m --per-node "${case#* }" |
                row_of "${case/ / | } | $load" '[(.[1] | .idle_saving, .energy_saving | percent),
                    (.[1].mean_wait_seconds - .[0].mean_wait_seconds, .[1].p95_wait_seconds - .[0].p95_wait_seconds | minutes),
                    .[1].recommended_suspend_seconds, (.[1, 3, 2].cluster_saving | percent), .[1, 3, 2].boots,
                    (.[3, 2].mean_wait_seconds | hours)]'
        done
    done
}

traces=(eagle fau surf) losses=()
for trace in "${traces[@]}"; do "$trace" | as_swf >"$work/$trace.swf"; done
for table in ${TABLES:-delays power shares}; do "${table}_table"; done
((days < 181 || ${#losses[@]} == 0))
