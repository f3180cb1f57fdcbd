#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: job-cost.sh srun|lammps ROUNDS times jobs on n1 with the plugin and the agent,
# and with neither. The sides take turns to go first. PrologFlags=Contain is set on both.
set -euo pipefail
# shellcheck source=bench/interval.sh
source "$(dirname "$0")/interval.sh"
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
cp /etc/slurm/plugstack.conf plugstack.with
: >plugstack.without
sed -E 's/^run\s.*/run 5000/' /usr/share/lammps/examples/melt/in.melt >in.melt
stop_daemon n2/sjouled.pid
side=with

# slurmd reads its plugins only as it starts.
take_side() {
    [[ $1 != "$side" ]] || return 0
    side=$1
    cp "plugstack.$side" /etc/slurm/plugstack.conf
    cp /run/slurmd-n1.pid slurmd.pid
    stop_daemon slurmd.pid
    setsid --fork cluster-ctl on n1 slurmd -D -N n1 </dev/null &>>log/n1-slurmd.log
    if [[ $side == with ]]; then cluster-ctl start n1; else stop_daemon n1/sjouled.pid; fi
    until_true srun --nodelist n1 true
}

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

declare -A seconds
for ((round = 0; round < $2; round++)); do
    if ((round % 2)); then sides=(without with); else sides=(with without); fi
    for each in "${sides[@]}"; do
        take_side "$each"
        seconds[$each]=$("time_$1")
    done
    echo "${seconds[without]} ${seconds[with]}"
done >rounds
awk -v what="$1" '{ sum += $1 } END { printf "%s takes %.3f s without sjoule\n", what, sum / NR }' rounds
awk '{ print ($2 / $1 - 1) * 100 }' rounds | mean_and_interval "Added by sjoule" %
# Each side must have been what it says.
sjoule jobs --all-users --format json | jq -e 'any(.cpu.seconds != null and .missing == []) and any(.nodes[0].cpu.seconds == null)' >/dev/null
