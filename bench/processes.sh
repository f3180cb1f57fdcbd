# shellcheck shell=bash
# What the cluster's daemons have used.
# shellcheck source=tests/support/slurm.bash
source "$(dirname "${BASH_SOURCE[0]}")/../tests/support/slurm.bash"
# Without it, a command that failed inside $(...) would be timed as if it had worked.
shopt -s inherit_errexit

# cpu_nanoseconds PID...: of the threads that they have now.
cpu_nanoseconds() {
    local pid
    for pid; do cat "/proc/$pid"/task/*/schedstat; done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# megabytes VmRSS|VmHWM PID...
megabytes() {
    local pid
    for pid in "${@:2}"; do grep "^$1:" "/proc/$pid/status"; done | awk '{ sum += $2 } END { printf "%.1f\n", sum * 1024 / 1e6 }'
}

forget_peak_memory() { echo 5 >"/proc/$1/clear_refs"; }

until_true() {
    local deadline=$((SECONDS + 900))
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || { echo "never came true: $*" >&2 && exit 1; }
        sleep 0.2
    done
}

stop_daemon() {
    kill "$(<"$1")"
    until_true test ! -e "/proc/$(<"$1")"
}

# timed RUNS COMMAND...: the median and the slowest, in milliseconds.
timed() {
    local run start
    for ((run = 0; run < $1; run++)); do
        start=$EPOCHREALTIME
        "${@:2}" >out.txt
        echo "$start $EPOCHREALTIME"
    done | awk '{ print ($2 - $1) * 1000 }' | sort -g | xargs | awk '{ printf "%.0f (%.0f)", $(int((NF + 1) / 2)), $NF }'
}
