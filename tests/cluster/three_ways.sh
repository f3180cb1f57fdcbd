#!/usr/bin/env bash
# The batch script of each job of three_ways.bats, which it tells apart by their names.
# It leaves in NAME.ATTEMPT.true what the job held and used, by its own clock and the workload's own count.
set -euo pipefail
name=$SLURM_JOB_NAME.${SLURM_RESTART_COUNT:-0}
began=$EPOCHREALTIME cpus=$((SLURM_CPUS_ON_NODE * SLURM_JOB_NUM_NODES))
mib=60 gpus=0 suspended=0 shrank=null

# Slurm samples memory every 30 s, so only the jobs of 35 s can have a peak in its records.
case $name in
    shared-* | requeued.1) ./workload mixed 1.5 "$mib" 12 /dev/null ;;
    gpu.0)
        gpus=1
        ./witness.sh 50 300 ./workload mixed 1 "$mib" 12 /dev/null
        cat "$SLURM_JOB_ID.$SLURMD_NODENAME.own"
        ;;
    whole.0)
        ./witness.sh 200 50 ./workload mixed 2 "$mib" 35 /dev/null
        cat "$SLURM_JOB_ID.$SLURMD_NODENAME.own"
        ;;
    overlapping.0)
        for _ in 1 2; do srun --overlap --ntasks 1 --cpus-per-task 1 --mem 150 ./workload mixed 1 "$mib" 35 /dev/null & done
        wait
        mib=$((2 * mib))
        ;;
    resized.0)
        srun ./workload mixed 1 "$mib" 20 /dev/null
        scontrol update "job=$SLURM_JOB_ID" "NodeList=$SLURMD_NODENAME"
        shrank=$EPOCHREALTIME
        ./workload mixed 1 "$mib" 20 /dev/null
        mib=$((2 * mib))
        ;;
    suspended.0)
        ./workload mixed 1 "$mib" 4 /dev/null
        touch may-suspend
        until [[ -s suspension.seconds ]]; do read -rt 0.2 <>never || true; done
        suspended=$(<suspension.seconds)
        ;;
    requeued.0) ./workload mixed 1 "$mib" 4 /dev/null ;;
esac >"$name.own"

echo "{\"name\": \"$SLURM_JOB_NAME\", \"user\": \"$USER\", \"cpus\": $cpus, \"gpus\": $gpus, \"peak_bytes\": $((mib << 20)),
    \"began\": $began, \"shrank\": $shrank, \"ended\": $EPOCHREALTIME, \"suspended\": $suspended,
    \"cpu_seconds\": $(awk '$1 == "cpu_seconds" { sum += $2 } END { print sum }' "$name.own")}" >"$name.true"
if [[ $name == requeued.0 ]]; then
    scontrol requeue "$SLURM_JOB_ID"
    sleep 100
fi
