#!/usr/bin/env bash
# Inside the cluster: draws the README's picture, of LAMMPS on two nodes and then the packing of its dump on one.
set -euo pipefail

sed -E 's/block 0 10 0 10 0 10/block 0 25 0 25 0 25/; s/^run\s.*/dump all all atom 20 dump.melt\nrun 1600/' \
    /usr/share/lammps/examples/melt/in.melt >in.melt
cat >melt.sh <<'TEXT'
#!/bin/sh
#SBATCH --job-name=melt --nodes=2 --ntasks-per-node=1 --mem=256M --time=5 --output=melt.out
srun --mpi=pmix lmp -in in.melt -log none
srun --nodes=1 --ntasks=1 gzip dump.melt
TEXT

job=$(runuser -u alice -- sbatch --parsable --wait melt.sh)
until sjoule report "$job" --format csv | grep -q COMPLETED; do sleep 0.5; done
jobgraph -j "$job" --output "$(dirname "$0")/../../docs/jobgraph.png"
