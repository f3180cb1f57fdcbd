# shellcheck shell=bash
# For defaults.bats: runs jobs under witness.sh, and compares sjoule's figures with the truth that it leaves.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load cluster

# The hub may wait a minute for an agent's batch, and then 30 s for its next call of squeue.
export PATIENCE_SECONDS=240 PAUSE_SECONDS=1

# start NAME SBATCH_ARGUMENT...: the job's id is left in NAME.id, and its output in NAME.out.
start() { submit --job-name "$1" --output "$1.out" --energy-report=text,json "${@:2}" >"$1.id"; }

# Leaves in NAME.gone the time at which each job was first seen to have left the queue.
all_have_left() {
    local file status=0
    for file in *.id; do
        if [[ -e ${file%.id}.gone ]]; then continue; fi
        if left_queue "$(<"$file")"; then echo "$EPOCHREALTIME" >"${file%.id}.gone"; else status=1; fi
    done
    return "$status"
}

# Leaves the hub's list in jobs.json.
hub_has_caught_up() {
    local ids=(*.id)
    sjoule jobs --format json >jobs.json &&
        holds_in jobs.json "length == ${#ids[@]} and every(.job.state == \"COMPLETED\" and .missing == [] and .energy.coverage != null)"
}

# Joins the witnesses' files into NAME.truth.json.
gather_truth() {
    local start
    start=$(SLURM_TIME_FORMAT=%s sacct -nXP -j "$(<"$1.id")" -o Start)
    jq -s '{start: $start, gone: $gone, nodes: (length as $count | map(.is_only_node = ($count == 1)))}' --argjson start "$start" --argjson gone "$(<"$1.gone")" \
        "$(<"$1.id")".*.truth >"$1.truth.json"
}

# Each figure has a range, [least, most]. elapsed_range takes the job's truth, and the others one node's.
RANGES='
def within($range): type == "number" and . >= $range[0] and . <= $range[1];
def added: transpose | map(add);
def watched: .last.time - .first.time;

# A job holds its nodes for longer than its command runs. It starts no earlier than Slurm says, and ends before it leaves the queue.
def elapsed_range: [(.nodes | map(.time.elapsed) | max), .gone - .start];

# GNU time cuts each of its two figures to 0.01 s, and sjoule rounds to 0.001 s. The job also runs the witness,
# and perhaps srun. They take about 0.05 s, and several times as much on a busy virtual machine.
def cpu_range: [([.cpu_seconds, .time.user + .time.system] | max) - 0.001, .time.user + .time.system + 0.02 + 0.3];

# GNU time counts the pages of shared libraries, under 4 MiB, which sjoule takes for cache. The shells and srun hold under 8 MiB.
def memory_range: .time.peak_kib * 1024 | [. - (4 | mib), . + (8 | mib)];

# The witness and Slurm write a few kB of their own.
def written_range: [.written_bytes, .written_bytes + 65536];

# The simulator counted $joules while the witness watched, and drew its idle 50 W for the rest of the $seconds that the job held
# the node. A counter is as old as the last round of the simulator, for which 0.25 s is allowed at each end of the job.
# One node of several may be held for less than those seconds, since Slurm does not start and end a job on all at once.
def joules_range($joules; $seconds): (50 * ($seconds - watched)) as $idle
    | [$joules + (if .is_only_node then $idle else 0 end) - 50 * 0.5, $joules + $idle + 50 * 0.5];
def cpu_joules_range($seconds): (.last.cpu_uj - .first.cpu_uj) as $rise
    | joules_range((if $rise < 0 then $rise + .range_uj else $rise end) / 1e6; $seconds);
def gpu_joules_range($seconds): joules_range((.last.gpu_mj[.gpu] - .first.gpu_mj[.gpu]) / 1e3; $seconds);

# The driver tells of each period of 0.2 s only once it has ended, for which 0.4 s is allowed. A report has two digits.
def utilization_range($seconds): ((.last.gpu_busy_us[.gpu] - .first.gpu_busy_us[.gpu]) / 1e6) as $busy
    | [($busy - 0.4) / $seconds - 0.005, ($busy + 0.4) / $seconds + 0.005];
'

# agrees NAME FILE FIGURE RANGE: the figure from the report in FILE lies in the range, which is made from the job's truth.
# A range may use $seconds, the report's elapsed time, since that is checked by itself.
agrees() {
    local pair
    pair=$(jq -c --slurpfile truth "$1.truth.json" "def mib: . * 1048576; $RANGES
        .job.elapsed_seconds as \$seconds | {figure: ($3), range: (\$truth[0] | $4)}" "$2") || return
    echo "$1, $2: $3: $pair"
    holds "$RANGES"' .range as $range | .figure | within($range)' <<<"$pair"
}

# usage_agrees NAME FILE: the job's time, CPU time, memory and writes.
usage_agrees() {
    agrees "$@" .job.elapsed_seconds elapsed_range
    agrees "$@" .cpu.seconds '.nodes | map(cpu_range) | added'
    agrees "$@" .memory.peak_bytes '.nodes | map(memory_range) | added'
    agrees "$@" .io.write_bytes '.nodes | map(written_range) | added'
    holds_in "$2" '.missing == [] and .energy.coverage == 1'
}

# cpu_job_agrees NAME FILE: for a job that holds all the cores of its nodes, and so pays for the whole of each package.
cpu_job_agrees() {
    usage_agrees "$@"
    agrees "$@" .energy.joules '.nodes | map(cpu_joules_range($seconds)) | added'
    holds_in "$2" '.energy | .quality == "measured" and .cpu_joules == .joules and .gpu_joules == null'
}

# gpu_job_agrees NAME FILE: for a job that holds one GPU. No meter tells its share of the package, so that has only bounds.
gpu_job_agrees() {
    usage_agrees "$@"
    agrees "$@" .energy.gpu_joules '.nodes[0] | gpu_joules_range($seconds)'
    agrees "$@" '.gpus[0].utilization' '.nodes[0] | utilization_range($seconds)'
    agrees "$@" .energy.cpu_joules '.nodes[0] | [1, cpu_joules_range($seconds)[1]]'
    holds_in "$2" '(.gpus | map(.uuid)) == ($truth[0].nodes | map("GPU-simulated-\(.node)-\(.gpu)"))' --slurpfile truth "$1.truth.json"
}

# report NAME: leaves in NAME.json what its owner is told once the hub has caught up.
report() { as alice sjoule report "$(<"$1.id")" --format json >"$1.json"; }
