#!/usr/bin/env bash
# Waits until tools/cluster has gone, however it went, and removes its cgroups and files.
set -u
trap '' INT TERM HUP PIPE
state=$1
# shellcheck source=tools/cluster.d/cgroups.sh
source "$(dirname "$0")/cgroups.sh"

read -r _

deadline=$((SECONDS + 60))
until remove_cgroups "$state" 2>/dev/null; do
    if ((SECONDS > deadline)); then
        echo "tools/cluster: a process would not die. Remove the cgroups in $state/cgroups, then $state." >&2
        exit 1
    fi
    sleep 0.05
done
rm -rf --one-file-system "$state"
