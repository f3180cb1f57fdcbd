#!/usr/bin/env bash
# Inside tools/cluster: wide-job.sh BUILD RUNS NODES... times the commands about one job on that many simulated nodes.
set -euo pipefail
cd "$CLUSTER_DIR"
"$1/bench/wide-job" "${@:2}"
awk '/^VmHWM/ { printf "\nThe hub had %.0f MB at its peak.\n", $2 / 1000 }' "/proc/$(<hub.pid)/status"
