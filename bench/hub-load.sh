#!/usr/bin/env bash
# Inside tools/cluster: hub-load.sh PROGRAM [AGENTS [SECONDS [BACKLOG]]] loads its hub with simulated agents.
set -euo pipefail
hub=$(<"$CLUSTER_DIR/hub.pid")
ticks() { awk '{ print $14 + $15 }' "/proc/$1/stat"; }
munged=$(pgrep -x munged)
hub_before=$(ticks "$hub") munged_before=$(ticks "$munged") start=$EPOCHREALTIME

stdbuf -oL "$1" "${2:-10000}" "${3:-60}" "${4:-60}"

awk -v hub=$(($(ticks "$hub") - hub_before)) -v munged=$(($(ticks "$munged") - munged_before)) \
    -v hz="$(getconf CLK_TCK)" -v start="$start" -v end="$EPOCHREALTIME" '/^VmHWM/ {
        printf "hub                  %.0f%% of a core, %.0f MB at its peak\n", 100 * hub / hz / (end - start), $2 / 1000
        printf "munged, both ends    %.0f%% of a core\n", 100 * munged / hz / (end - start)
    }' "/proc/$hub/status"
