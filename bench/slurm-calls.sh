#!/usr/bin/env bash
# Inside tools/cluster, with crowded.conf: slurm-calls.sh BUILD REFRESH SECONDS QUEUED... counts with sdiag the calls that
# reach slurmctld: from nodes that run jobs, and from the hub in SECONDS with each of those numbers of jobs queued.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
printf '[slurm]\nrefresh = "%s"\n' "$2" >/etc/sjoule/sjoule.toml.d/refresh.toml

# calls PATTERN: of the kinds of message, or the users, that match.
calls() { sdiag | awk -v pattern="$1" '$1 ~ pattern && match($0, /count:[0-9]+/) { sum += substr($0, RSTART + 6, RLENGTH - 6) } END { print sum + 0 }'; }
questions='^REQUEST_(JOB|JOB_STEP|JOB_USER|NODE|PARTITION|BUILD|FED)_INFO'

stop_daemon hub.pid
sdiag --reset >/dev/null
for ((job = 0; job < 10; job++)); do
    runuser -u alice -- sbatch --quiet --nodes 2 --energy-report --output "job-$job.out" --wrap 'sleep 1'
    until_true grep -q '^Energy' "job-$job.out"
done
asked=$(calls "$questions")
echo "Questions from 10 jobs' nodes, with their reports: $asked"
((asked == 0))
squeue >/dev/null
(($(calls "$questions") > 0))

echo "| Queued | The hub's calls in $3 s | Of those, for the queue | One reply | The hub's peak, MB |"
echo "|--:|--:|--:|--:|--:|"
queued=0
for size in "${@:4}"; do
    "$1/bench/submit-held" $((size - queued))
    queued=$size start=$EPOCHREALTIME
    reply=$(squeue --json | wc -c | awk -v start="$start" '{ "date +%s.%N" | getline end; printf "%.1f MB in %.1f s", $1 / 1e6, end - start }')
    sdiag --reset >/dev/null
    cluster-ctl start hub
    sleep "$3"
    row="| $size | $(calls '^sjoule$')"
    row+=" | $(calls '^REQUEST_JOB_INFO$') | $reply"
    has_all() { (($(runuser -u sjoule -- sqlite3 hub/sjoule.db "SELECT count(*) FROM slurm_jobs WHERE name = 'held'") == size)); }
    until_true has_all
    echo "$row | $(megabytes VmHWM "$(<hub.pid)") |"
    stop_daemon hub.pid
done
