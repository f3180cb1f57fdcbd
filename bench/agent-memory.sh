#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml and crowded.conf: agent-memory.sh JOBS runs that many real jobs on n1, 32 at a
# time, and prints its agent's memory after each tenth. It fails unless the hub has one record of each.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
agent=$(<n1/sjouled.pid) tenth=$(($1 / 10))

echo "| Jobs so far | Resident, MB | Open files |"
echo "|--:|--:|--:|"
for ((ran = tenth; ran <= $1; ran += tenth)); do
    runuser -u alice -- sbatch --quiet --partition crowded --array "1-$tenth%32" --output /dev/null --wrap true
    until_true queue_is_empty
    echo "| $ran | $(megabytes VmRSS "$agent") | $(find "/proc/$agent/fd" -type l | wc -l) |"
done
echo "At its peak: $(megabytes VmHWM "$agent") MB"
measured() { (($(runuser -u sjoule -- sqlite3 hub/sjoule.db 'SELECT count(*) FROM node_usage WHERE ended') == 10 * tenth)); }
until_true measured
