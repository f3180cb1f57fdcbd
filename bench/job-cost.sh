#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: job-cost.sh srun|lammps ROUNDS times jobs on n1 with the plugin and the agent,
# and with neither. PrologFlags=Contain is set on both.
set -euo pipefail
# shellcheck source=bench/sides.sh
source "$(dirname "$0")/sides.sh"
sed -E 's/^run\s.*/run 5000/' /usr/share/lammps/examples/melt/in.melt >in.melt
stop_daemon n2/sjouled.pid

# The median of ten, each on a node that has finished with the one before. Slurm's own sleeps make outliers of a second.
time_srun() {
    for ((run = 0; run < 10; run++)); do
        until_true queue_is_empty
        start=$EPOCHREALTIME
        srun --nodelist n1 true
        echo "$start $EPOCHREALTIME"
    done | awk '{ print $2 - $1 }' | sort -g | awk 'NR == 5 || NR == 6 { sum += $1 } END { print sum / 2 }'
}

# On every core, so that the agent has none to itself.
time_lammps() {
    srun --nodelist n1 --ntasks "$(nproc)" --overcommit --mpi=pmix lmp -in in.melt -log none 2>/dev/null | awk '/^Loop time/ { print $4 }'
}

time_both "$2" "time_$1" >rounds
awk -v what="$1" '{ sum += $1 } END { printf "%s takes %.3f s without sjoule\n", what, sum / NR }' rounds
added "Added by sjoule" rounds
# Each side must have been what it says. The hub hears of the unmeasured jobs only at its next call of squeue.
has_both_sides() {
    sjoule jobs --all-users --format json | jq -e 'any(.cpu.seconds != null and .missing == [] and .energy.coverage != null) and any(.nodes[0].cpu.seconds == null)'
}
until_true has_both_sides
