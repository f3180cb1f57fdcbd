#!/usr/bin/env bash
# Inside tools/cluster --vm. Usage: file-watch-cost.sh BUILD ROUNDS
set -euo pipefail
# shellcheck source=bench/interval.sh
source "$(dirname "$0")/interval.sh"

# The agent has a copy of the program loaded, and the other daemons would share the emulator's one core.
agent=$(<n1/sjouled.pid)
kill "$agent" "$(<hub.pid)"
while [[ -e /proc/$agent ]]; do sleep 0.2; done
cgroup=/sys/fs/cgroup/system.slice/loop
mkdir "$cgroup"
"$1/bench/file-watch-cost" "$cgroup" "$2" >rounds
awk '{ sum += $1 } END { printf "An open and close, under emulation, with no program: %.1f us\n", sum / NR / 20000 * 1e6 }' rounds
awk '{ print ($3 / $1 - 1) * 100 }' rounds | mean_and_interval "Added in a job" %
awk '{ print ($2 / $1 - 1) * 100 }' rounds | mean_and_interval "Added outside jobs" %
