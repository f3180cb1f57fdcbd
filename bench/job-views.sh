#!/usr/bin/env bash
# Inside tools/cluster --simulate: job-views.sh BUILD [RUNS [CSV...]] times jobload on a real two-node job, and jobgraph
# on each replayed job. It fails if the area under a graph's power is not the energy in the job's report.
set -euo pipefail
build=$1 runs=${2:-21}
traces=("${@:3}")
cd "$CLUSTER_DIR"

# made_up NODES MINUTES: a trace in which one reading in 11 is missed, and the seventh node stalls half-way.
made_up() {
    awk -v nodes="$1" -v minutes="$2" 'BEGIN {
        for (row = 0; row <= minutes; row++) {
            printf "%s", row == 0 ? "offset_s" : (row - 1) * 60
            for (node = 1; node <= nodes; node++) {
                watts = (node == 7 && row > minutes / 2 ? 60 : 220) + 15 * rand()
                if (row == 0) printf ",m%04d", node; else if (rand() < 0.09) printf ","; else printf ",%.1f", watts
            }
            print ""
        } }' >"made-up-$1-nodes.csv"
    traces+=("$PWD/made-up-$1-nodes.csv")
}
((${#traces[@]} > 0)) || made_up 32 1440
((runs == 1)) || made_up 1000 240

# timed LABEL FILE COMMAND...
timed() {
    for ((run = 0; run < runs; run++)); do
        start=$EPOCHREALTIME
        "${@:3}" >out.txt
        echo "$start $EPOCHREALTIME"
    done | awk '{ print ($2 - $1) * 1000 }' | sort -g | xargs | awk -v label="$1" -v file="$2" '{
        size = ""; ("stat -c %s " file) | getline size
        printf "| %s | %.0f ms | %.0f ms | %.0f kB |\n", label, $(int((NF + 1) / 2)), $NF, size / 1000 }'
}

hub=$(<hub.pid)
kill "$hub"
while [[ -e /proc/$hub ]]; do sleep 0.1; done
for index in "${!traces[@]}"; do "$build/bench/replay-job" "${traces[index]}" $((900000 + index)); done
chown -R sjoule hub
cluster-ctl start hub

printf '| Command | Median | Slowest | Output |\n|---|--:|--:|--:|\n'
job=$(sbatch --parsable --output=/dev/null --nodes=2 --gres=gpu:2 --wrap 'srun sleep 600')
until jobload -j "$job" --format json 2>/dev/null | jq -en 'input[0] | .watts and .job.elapsed_seconds > 10' &>/dev/null; do
    ((SECONDS < 900)) || exit 1
    sleep 0.5
done
timed "\`jobload\`, 2 nodes and 4 GPUs" out.txt jobload -j "$job"
scancel "$job"

for index in "${!traces[@]}"; do
    job=$((900000 + index))
    for form in png svg html; do
        timed "\`jobgraph\` of $(basename "${traces[index]}" .csv), $form" "sjoule-$job.$form" jobgraph -j "$job" --format "$form"
    done
    jobgraph -j "$job" --format json | jq -en --argjson joules "$(sjoule report "$job" --format json | jq .energy.joules)" '
        input | map(select(.kind == "layer") | (.value // 0) * .seconds * {W: 1, kW: 1e3, MW: 1e6}[.unit]) | add / $joules - 1 | fabs < 0.001
    ' >/dev/null || { echo "the graph of ${traces[index]} does not add up to its report" >&2 && exit 1; }
done
