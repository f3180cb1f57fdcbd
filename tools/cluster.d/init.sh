#!/usr/bin/env bash
# Process 1 of the cluster: starts every daemon and runs the script. Its end kills all the rest.
set -euo pipefail
mode=$1 script=$2
shift 2
# shellcheck source=tools/cluster.d/cgroups.sh
source "$CLUSTER_STATE/lib/cgroups.sh"
# shellcheck source=tools/cluster.d/configure.sh
source "$CLUSTER_STATE/lib/configure.sh"
# shellcheck source=tools/cluster.d/daemons.sh
source "$CLUSTER_STATE/lib/daemons.sh"
# shellcheck source=tools/cluster.d/accounting.sh
source "$CLUSTER_STATE/lib/accounting.sh"

# Nothing may lead a command to the host's own Slurm, database or settings.
unset "${!SLURM@}" "${!SBATCH_@}" "${!SALLOC_@}" "${!SRUN_@}" "${!MYSQL_@}" SJOULE_CONFIG SJOULE_SYSROOT
# With this, slurmd would take itself for a systemd service and stay out of its own cgroup.
unset INVOCATION_ID
export CLUSTER_DIR=$CLUSTER_STATE/work PATH=$CLUSTER_PATH:$PATH
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
read -ra nodes <<<"$CLUSTER_NODES"
umask 022

isolate() {
    name_the_head
    install -d -m 1777 "$CLUSTER_DIR"
    install -d -m 777 "$CLUSTER_DIR/mail"
    mkdir "$CLUSTER_DIR/log"
    mount -t tmpfs -o mode=755 tmpfs /run
    mount -t tmpfs tmpfs /dev/shm
    mkdir /run/sjoule /run/node /run/slurmctld
    cp -a /etc /run/etc
    mount --bind /run/etc /etc
}

start_simulated_hardware() {
    local node
    mkdir /run/gpus
    mknod /run/gpus/nvidia0 c 195 0
    mknod /run/gpus/nvidia1 c 195 1
    for node in "${nodes[@]}"; do
        # A counter that stands still for a second is taken for frozen, so it must not wait its turn.
        daemon simulator nice -n -10 "$CLUSTER_STATE/simulated/simulate-hardware" "$CLUSTER_DIR/$node" \
            "/run/hardware-$node" "${SJOULE_CLUSTER_RAPL_RANGE_JOULES:-65532}"
        await simulator test -e "/run/hardware-$node/ready"
        cp -a /run/gpus "/run/hardware-$node/dev"
        ln -s "/run/hardware-$node" "$CLUSTER_DIR/$node/sysroot"
    done
    # /run/node is each node's own folder, so a job finds the hardware that it runs on.
    export SJOULE_SYSROOT=/run/node/sysroot LD_LIBRARY_PATH=$CLUSTER_STATE/simulated
}

start_node() {
    local node=$1
    install -d -m 1777 "$CLUSTER_STATE/tmp-$node"
    mkdir "$CLUSTER_STATE/slurmd-$node"
    (exec_in_new_cgroup_namespace "$CLUSTER_STATE" "$node" --mount --uts setsid bash "$CLUSTER_STATE/lib/node.sh" "$node" \
        </dev/null >>"$CLUSTER_DIR/log/$node.log" 2>&1 &)
    await "$node" test -s "$CLUSTER_DIR/$node/namespace.pid"
    cluster-ctl start "$node"
    daemon "$node-slurmd" cluster-ctl on "$node" slurmd -D -N "$node"
}

node_is_idle() { [[ $(sinfo -h -n "$1" -o %T) == idle ]]; }

isolate
configure_hosts_and_logins
configure_slurm
configure_sjoule
sjoule-hub --check || exit 1
(cd "$CLUSTER_DIR" && mkdir "${nodes[@]}")
cd "$CLUSTER_DIR"
[[ $CLUSTER_SIMULATE == no ]] || start_simulated_hardware
start_accounting
daemon slurmctld slurmctld -D -i
await slurmctld listening 6817
cluster-ctl start hub
await hub sjoule nodes
for node in "${nodes[@]}"; do start_node "$node"; done
for node in "${nodes[@]}"; do
    await "$node-slurmd" node_is_idle "$node"
    await "$node-sjouled" grep -q "connected to the hub" "$CLUSTER_DIR/log/$node-sjouled.log"
done

# Process 1 ignores signals that it has no handler for, so the script runs as its child.
status=0
if [[ $mode == shell ]]; then
    echo "Nodes up: $CLUSTER_NODES. Try: srun --energy-report sleep 2. Leave with exit."
    PS1='cluster:\W\$ ' bash --norc -i || status=$?
else
    bash "$script" "$@" || status=$?
fi
exit "$status"
