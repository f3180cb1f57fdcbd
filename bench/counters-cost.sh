#!/usr/bin/env bash
# Inside tools/cluster: what --energy-counters=papi adds to LAMMPS. Usage: counters-cost.sh ROUNDS
set -euo pipefail
# shellcheck source=bench/interval.sh
source "$(dirname "$0")/interval.sh"

sed -E 's/^run\s.*/run 500/' /usr/share/lammps/examples/melt/in.melt >in.melt
cat >rounds.sh <<'TEXT'
#!/bin/bash
set -euo pipefail
shopt -s inherit_errexit
# Prints the seconds of LAMMPS's own loop, and those of the rest of its step.
step() {
    local start=$EPOCHREALTIME loop
    loop=$(srun --mpi=pmix "--energy-counters=$1" lmp -in in.melt -log none 2>/dev/null | awk '/^Loop time/ { print $4 }')
    awk -v loop="$loop" "BEGIN { print loop, $EPOCHREALTIME - $start - loop }"
}
for ((round = 0; round < $1; round++)); do
    if ((round % 2)); then with=$(step papi); without=$(step none); else without=$(step none); with=$(step papi); fi
    echo "$without $with"
done
TEXT
job=$(runuser -u alice -- sbatch --parsable --wait --output rounds rounds.sh "$1")
counted=$(sjoule report "$job" --format json | jq -er '.counters.events | select(length > 0) | map(.name) | join(", ")')
echo "Counted: $counted"
awk '{ sum += $1 } END { printf "The loop takes %.2f s without them\n", sum / NR }' rounds
awk '{ print ($3 / $1 - 1) * 100 }' rounds | mean_and_interval "Added to the loop" %
awk '{ print ($4 - $2) * 1000 }' rounds | mean_and_interval "Added to the step's start and end" " ms"
