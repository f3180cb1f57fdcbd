# shellcheck shell=bash
# Inside tools/cluster: times work on n1 with the plugin and the agent, and with neither.
# shellcheck source=bench/interval.sh
source "$(dirname "${BASH_SOURCE[0]}")/interval.sh"
# shellcheck source=bench/processes.sh
source "$(dirname "${BASH_SOURCE[0]}")/processes.sh"
cp /etc/slurm/plugstack.conf plugstack.with
: >plugstack.without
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

# time_both ROUNDS COMMAND...: a line for each round, of the seconds that COMMAND printed without and with.
# The sides take turns to go first.
time_both() {
    local round each sides
    local -A seconds
    for ((round = 0; round < $1; round++)); do
        if ((round % 2)); then sides=(without with); else sides=(with without); fi
        for each in "${sides[@]}"; do
            take_side "$each"
            seconds[$each]=$("${@:2}")
        done
        echo "${seconds[without]} ${seconds[with]}"
    done
}

# added LABEL FILE: of those lines.
added() { awk '{ print ($2 / $1 - 1) * 100 }' "$2" | mean_and_interval "$1" %; }
