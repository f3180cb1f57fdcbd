#!/usr/bin/env bash
# Furnishes one node's mount, UTS and cgroup namespaces, then sleeps to keep them alive.
set -euo pipefail
node=$1
# shellcheck source=tools/cluster.d/cgroups.sh
source "$CLUSTER_STATE/lib/cgroups.sh"

hostname "$node"
mount_node_cgroups "$CLUSTER_STATE"
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs -o mode=755 tmpfs /run/sjoule
mount --bind "$CLUSTER_DIR/$node" /run/node
echo $$ >"$CLUSTER_DIR/$node/namespace.pid"
exec sleep infinity
