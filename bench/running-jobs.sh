#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: running-jobs.sh BUILD SECONDS MINUTES JOBS... fills simulated nodes with each
# of those numbers of GPU jobs, which have run for MINUTES. The policy is on and Prometheus scrapes, while jobs end for
# SECONDS. It fails unless just the idle jobs are warned, and the reports, a list and a scrape have what they should.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
build=$1 seconds=$2 minutes=$3
# A brief run must still have some scrapes.
scrape_seconds=$((seconds < 15 ? 1 : 15))
first_id=1000000 gpus_per_node=8 jobs_per_user=50

# One job in 500 is idle. Those and alice's never end. The jobs of one node have ids that are far apart.
list_jobs() {
    awk -v jobs="$1" -v nodes="$2" -v first=$first_id -v each=$jobs_per_user -v alice="$(id -u alice)" 'BEGIN {
        for (i = 0; i < jobs; i++) {
            user = int(i / each)
            print first + i, i % nodes, user ? 50000 + user : alice, user ? "user" user : "alice", "project" user % 100,
                i % 500 == 0, user && i % 500
        }
    }'
}

# Slurm cannot run so many jobs here, so the hub's squeue prints copies of what Slurm says of a real one.
real_job=$(runuser -u alice -- sbatch --parsable --output /dev/null --wrap 'sleep 900')
is_running() { [[ $(squeue --noheader --jobs "$real_job" --format %T) == RUNNING ]]; }
until_true is_running
squeue --json >real-queue.json
scancel "$real_job"
mkdir stand-ins
for command in sacct sacctmgr scancel scontrol sinfo; do ln -s "$(command -v $command)" stand-ins/; done
printf '#!/bin/sh\nexec cat %s/queue.json\n' "$PWD" | install /dev/stdin stand-ins/squeue

# print_queue START
print_queue() {
    jq --argjson start "$1" '.jobs[0] + {job_id: "@1@", nodes: "sim@2@", user_id: "@3@", user_name: "@4@", account: "@5@",
        submit_time: $start, start_time: $start, end_time: ($start + 86400), time_limit: 1440, gres_detail: ["gpu:1(IDX:0)"],
        tres_alloc_str: "cpu=8,mem=100M,node=1,gres/gpu=1"}' real-queue.json | sed -E 's/"(@[13]@)"/\1/' >template.json
    awk 'BEGIN { while (getline line <"template.json") template = template line "\n"; count = split(template, piece, "@") }
        { $2 = sprintf("%05d", $2); printf "%s", NR == 1 ? "{\"errors\": [], \"jobs\": [" : ","
          for (i = 1; i <= count; i++) printf "%s", i % 2 ? piece[i] : $piece[i] }
        END { print "]}" }' jobs.txt
}

(umask 077 && openssl rand -hex 24 >token)
cat >/etc/sjoule/sjoule.toml.d/running.toml <<TEXT
slurm.bin_dir = "$PWD/stand-ins"
metrics.token_file = "$PWD/token"
policy.mode = "noop"
policy.rule = [{ name = "idle-gpu", gpu_watts_below = 100, window = "2m", warmup = "2m" }]
TEXT
cat >prometheus.yml <<TEXT
scrape_configs:
  - job_name: sjoule
    scrape_interval: ${scrape_seconds}s
    scrape_timeout: ${scrape_seconds}s
    authorization: { credentials_file: $PWD/token }
    static_configs: [{ targets: ["127.0.0.1:6841"] }]
TEXT
prometheus --config.file prometheus.yml --storage.tsdb.path tsdb --web.listen-address 127.0.0.1:9090 &>prometheus.log &

query() { curl -sf --noproxy '*' http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1" | jq -er '.data.result[0].value[1]'; }
# figure QUERY
figure() { query "round($1, 0.01)"; }
check() { "${@:2}" >/dev/null || { echo "It is not true that $1." >&2 && exit 1; }; }
warned_jobs() { sjoule policy log --format json | jq -r '.[] | select(.action == "warn") | .job' | sort -n; }
idle_jobs() { awk '$6 { print $1 }' jobs.txt; }
all_are_warned() { (($(find mail -type f | wc -l) >= $(awk '$6 { print $4 }' jobs.txt | uniq | wc -l))); }
hub_cpu_nanoseconds() { awk -v hz="$(getconf CLK_TCK)" '{ printf "%.0f", ($14 + $15) * 1e9 / hz }' "/proc/$(<hub.pid)/stat"; }
as_alice() { runuser -u alice -- "$@"; }

until_true query up
labels=() cells=()
add() { labels[row]=$1 cells[row]+=" $2 |" row=$((row + 1)); }

for size in "${@:4}"; do
    row=0 nodes=$(((size + gpus_per_node - 1) / gpus_per_node)) start=$(((EPOCHSECONDS - minutes * 60) / 10 * 10))
    stop_daemon hub.pid
    rm -f hub/sjoule.db* mail/*
    list_jobs "$size" $nodes >jobs.txt
    print_queue $start >queue.json
    began=$EPOCHSECONDS
    cluster-ctl start hub
    exec {load}< <(exec "$build/bench/running-load" $nodes $start "$seconds" <jobs.txt)
    nodes_pid=$!
    read -r -u $load
    stored=$EPOCHSECONDS cpu_before=$(hub_cpu_nanoseconds)
    read -r -u $load median p99 reports incomplete
    window=$((EPOCHSECONDS - stored))s
    cpu=$((($(hub_cpu_nanoseconds) - cpu_before) / 10000000 / (EPOCHSECONDS - stored)))
    add "Running jobs" "$size"
    add "End-of-job report, median of $reports, ms" "$median"
    add "The same, 99th percentile, ms" "$p99"
    add "Reports that lacked their node" "$incomplete"
    add "A scrape, median, s" "$(figure "quantile_over_time(0.5, scrape_duration_seconds[$window])")"
    add "Scrapes that failed" "$(figure "count_over_time(up[$window]) - sum_over_time(up[$window])")"
    add "The hub's share of a core meanwhile" "$cpu%"

    until_true all_are_warned
    until_true query "abs(sum(sjoule_account_running_jobs) - $size) <= 1"
    round="sjoule_hub_policy_round_seconds and sjoule_hub_start_time_seconds >= $began"
    until_true query "$round"
    add "A round of the policy, the last, s" "$(figure "$round")"
    add "The slowest, with the backlog and the warnings' mail, s" \
        "$(figure "max_over_time(($round)[$((EPOCHSECONDS - began + 1))s:1s])")"
    add "A user's \`sjoule jobs\`, with $jobs_per_user running, ms" "$(timed 11 as_alice sjoule jobs)"
    check "alice's list has her jobs" jq -e "map(select(.job.state == \"RUNNING\")) | length == $jobs_per_user" \
        <(as_alice sjoule jobs --format json)
    add "Her \`sjoule load\`, ms" "$(timed 5 as_alice sjoule load)"
    add "\`sjoule policy status\`, ms" "$(timed 3 sjoule policy status)"
    check "just the idle jobs were warned" cmp <(warned_jobs) <(idle_jobs)
    add "Idle jobs, all warned, and no others" "$(idle_jobs | wc -l)"
    add "The hub's peak, MB" "$(megabytes VmHWM "$(<hub.pid)")"

    stop_daemon hub.pid
    restarted=$EPOCHSECONDS
    cluster-ctl start hub
    first_round="sjoule_hub_policy_round_seconds and sjoule_hub_start_time_seconds >= $restarted"
    until_true query "$first_round"
    add "The first round after a restart, s" "$(figure "$first_round")"
    check "the restart brought no warning twice" cmp <(warned_jobs) <(idle_jobs)
    kill $nodes_pid
    exec {load}<&-
done

for row in "${!labels[@]}"; do
    echo "| ${labels[row]} |${cells[row]}"
    ((row > 0)) || echo "|---|$(printf -- '--:|%.0s' "${@:4}")"
done
