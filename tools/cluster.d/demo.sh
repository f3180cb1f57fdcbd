#!/usr/bin/env bash
# Inside the cluster: alice melts a Lennard-Jones crystal on both nodes.
set -euo pipefail

sed -E 's/block 0 10 0 10 0 10/block 0 20 0 20 0 20/; s/^run\s.*/run 1000/' /usr/share/lammps/examples/melt/in.melt >in.melt
cat >melt.sh <<'TEXT'
#!/bin/sh
#SBATCH --job-name=melt --nodes=2 --ntasks-per-node=1 --mem=512M --time=5 --output=melt.out
srun --mpi=pmix lmp -in in.melt -log none
TEXT

echo '$ sbatch --energy-report melt.sh'
job=$(runuser -u alice -- sbatch --parsable --energy-report melt.sh)
echo "Job $job is running LAMMPS on n1 and n2."
while true; do
    queue=$(squeue --noheader --jobs "$job")
    [[ -n $queue ]] || break
    sleep 0.2
done

if ! grep -q '^Total wall time' melt.out || ! grep -q '^Energy ' melt.out; then
    cat melt.out
    echo "LAMMPS did not finish, or its report is missing. Its output is above." >&2
    exit 1
fi
echo '$ tail melt.out'
sed -n '/^Total wall time/,$p' melt.out
