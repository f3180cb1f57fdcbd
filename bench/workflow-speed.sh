#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: workflow-speed.sh TASKS times `sjoule workflow` on a made-up run of Nextflow
# with that many tasks, from a dump, from the hub and from a trace. It fails if a task is missing from an answer.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
tasks=$1

awk -v tasks="$tasks" -v first=$((EPOCHSECONDS - tasks - 7200)) 'BEGIN {
    OFS = "|"
    print "JobID|JobName|User|Account|Partition|State|Submit|Start|End|TimelimitRaw|NodeList|AllocTRES|TotalCPU|MaxRSS|NTasks|WorkDir" >"dump.txt"
    print "native_id,name,status,submit,start,realtime,%cpu,peak_rss,cpus,memory,time" >"trace.csv"
    srand(1)
    for (n = 0; n < tasks; n++) {
        id = 1000000 + n; submit = first + n; seconds = 10 + int(rand() * 3000); mib = 100 + int(rand() * 3000)
        times = (submit + 5) "|" (submit + 5 + seconds); cpu = sprintf("%02d:%02d", seconds / 60, seconds % 60)
        held = sprintf("node%03d|cpu=4,mem=16G,node=1", n % 500)
        print id, "nf-MAIN_STEP" n % 50 "_(" n ")", "alice|chem|main|COMPLETED", submit, times, 240, held, cpu, "", "",
            sprintf("/scratch/work/%02x/%030x", n % 256, n) >"dump.txt"
        print id ".batch|batch||chem||COMPLETED", submit + 5, times, "", held, cpu, mib "M", 1, "" >"dump.txt"
        printf "%d,MAIN:STEP%d (%d),COMPLETED,%d000,%d000,%d000,100,%d MB,4,16 GB,4h\n", id, n % 50, n, submit, submit + 5, seconds, mib >"trace.csv"
    }
}'
sjoule import dump.txt >/dev/null

echo "| Jobs from | Median of 9, ms (slowest) |"
echo "|---|--:|"
while IFS='|' read -r label arguments; do
    read -ra command <<<"runuser -u alice -- sjoule workflow $arguments"
    "${command[@]}" --format json | jq -e --argjson tasks "$tasks" '.jobs == $tasks and (.tasks | length) == 50 and .hardware.nodes == 500' >/dev/null
    echo "| $label | $(timed 9 "${command[@]}") |"
done <<'ROWS'
The hub|last
A dump of sacct|last --sacct dump.txt
A trace and a dump|--trace trace.csv --sacct dump.txt
ROWS
sjoule workflow --trace trace.csv --format json | jq -e --argjson tasks "$tasks" '.jobs == $tasks and .hardware.nodes == 500' >/dev/null
echo "| A trace and the hub | $(timed 9 sjoule workflow --trace trace.csv) |"
