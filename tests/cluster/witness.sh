#!/usr/bin/env bash
# witness.sh CPU_WATTS GPU_WATTS COMMAND...: in a job under --simulate, runs COMMAND while the node's package and the job's
# one GPU, if it has one, draw those watts.
# With $BURST_AT, the GPU draws its watts only for 2 s in every 10, from each time of day that ends in that digit.
# It leaves in JOB.NODE.truth what GNU time, the workload and the simulator counted. Nothing in that file comes from sjoule.
set -euo pipefail
shopt -s inherit_errexit
name=$SLURM_JOB_ID.$SLURMD_NODENAME zone=$SJOULE_SYSROOT/sys/class/powercap/intel-rapl:0
gpu=${SLURM_JOB_GPUS:-}

# The simulator may already have read the old watts in its present round, so this waits until it has been round again.
draw() {
    local before
    echo "$1" >/run/node/cpu0.watts
    [[ -z $gpu ]] || echo "$2" >"/run/node/gpu$gpu.watts"
    for _ in 1 2 3; do
        before=$(<"$zone/energy_uj")
        while [[ $(<"$zone/energy_uj") == "$before" ]]; do sleep 0.02; done
    done
}

# Only builtins are used, so that the clock and the counters are read at one moment.
counters() {
    local file key value minor millijoules=() busy=()
    for file in "$SJOULE_SYSROOT"/gpus/[01]; do
        while read -r key value; do
            if [[ $key == minor ]]; then minor=$value; fi
            if [[ $key == energy_mj ]]; then millijoules[minor]=$value; fi
            if [[ $key == busy_us ]]; then busy[minor]=$value; fi
        done <"$file"
    done
    read -r value <"$zone/energy_uj"
    echo "{\"time\": $EPOCHREALTIME, \"cpu_uj\": $value, \"gpu_mj\": [${millijoules[0]}, ${millijoules[1]}],"
    echo "\"gpu_busy_us\": [${busy[0]}, ${busy[1]}]}"
}

burst() {
    until [[ -e $name.done ]]; do
        echo $(((EPOCHSECONDS + 10 - BURST_AT) % 10 < 2 ? $1 : 50)) >"/run/node/gpu$gpu.watts"
        read -rt 0.1 <>"$name.never" || true
    done
}

first=$(counters)
if [[ -n ${BURST_AT:-} ]]; then
    mkfifo "$name.never"
    burst "$2" &
else
    draw "$1" "$2"
fi
/usr/bin/time --output "$name.time" --format '{"elapsed": %e, "user": %U, "system": %S, "peak_kib": %M}' "${@:3}" >"$name.own"
: >"$name.done"
wait
draw 50 50
last=$(counters)
{
    echo "{\"node\": \"$SLURMD_NODENAME\", \"gpu\": ${gpu:-null}, \"first\": $first, \"last\": $last,"
    echo "\"range_uj\": $(<"$zone/max_energy_range_uj"), \"time\": $(<"$name.time")"
    while read -r key value; do echo ", \"$key\": $value"; done <"$name.own"
    echo '}'
} >"$name.truth"
echo "The work on $SLURMD_NODENAME is done."
