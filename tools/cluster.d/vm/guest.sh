#!/usr/bin/env bash
# Process 1 of the guest: runs the cluster as tools/cluster does on a host, and leaves its status for host.sh.
set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
exchange=/host$CLUSTER_STATE/vm slice=/sys/fs/cgroup/system.slice
under_emulation=(SJOULE_CLUSTER_PATIENCE_SECONDS=300 SJOULE_SIMULATOR_TICK_MS=50)

mount_file_systems() {
    local folder
    mkdir -p /dev/pts /dev/shm
    mount -t proc proc /proc
    mount -t sysfs sysfs /sys
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mount -t tracefs tracefs /sys/kernel/tracing
    mount -t devpts devpts /dev/pts
    ln -s /proc/self/fd /dev/fd
    ln -s fd/0 /dev/stdin
    ln -s fd/1 /dev/stdout
    ln -s fd/2 /dev/stderr
    while read -rd '' folder; do
        mount --mkdir --bind "/host$folder" "$folder"
    done <"$exchange/folders"
}

# The host's files are slow to reach, so all that the cluster runs is copied to the guest's disk.
copy_state() {
    mkdir "$CLUSTER_STATE"
    find "/host$CLUSTER_STATE" -mindepth 1 -maxdepth 1 ! -name vm -exec cp -rt "$CLUSTER_STATE" {} +
    cp -r "$exchange/libraries/." /usr/lib/x86_64-linux-gnu/
}

make_slice() {
    touch "$CLUSTER_STATE/cgroups"
    mkdir -p "$slice/cluster"
    lend_controllers /sys/fs/cgroup
    lend_controllers "$slice"
}

# Slurm 24.11 refuses the root cgroup from inside a pid namespace, so here the slice is what ends everything.
run_cluster() {
    local arguments environment status=0
    mapfile -d '' arguments <"$exchange/arguments"
    mapfile -d '' environment < <(grep -zvE '^(LD_|LC_)' "$exchange/environment")
    [[ -f ${arguments[1]} ]] || arguments[1]=$CLUSTER_STATE/script
    (
        echo 0 >"$slice/cluster/cgroup.procs"
        exec env --ignore-environment --default-signal "${under_emulation[@]}" "${environment[@]}" \
            "PATH=$PATH" LANG=C.UTF-8 TMPDIR=/var/tmp \
            "$@" bash "$CLUSTER_STATE/lib/init.sh" "${arguments[@]}"
    ) || status=$?
    echo 1 >"$slice/cgroup.kill"
    return "$status"
}

run_on_terminal() {
    local rows columns
    read -r rows columns <"$exchange/terminal"
    stty rows "$rows" columns "$columns"
    run_cluster setsid --wait --ctty
}

# Through pipes, since a script may open /dev/stdout anew, which would empty a file.
run_on_pipes() {
    if [[ -e $exchange/stderr ]]; then
        { run_cluster 2>&1 >&3 3>&- | cat >>"$exchange/stderr"; } 3>&1 | cat >>"$exchange/stdout"
    else
        run_cluster 2>&1 | cat >>"$exchange/stdout"
    fi
}

mount_file_systems
copy_state
# shellcheck source=tools/cluster.d/cgroups.sh
source "$CLUSTER_STATE/lib/cgroups.sh"
make_slice
status=0
if [[ -e $exchange/terminal ]]; then
    run_on_terminal <>/dev/hvc0 >&0 2>&0 || status=$?
else
    run_on_pipes < <(cat /dev/vport*p1) || status=$?
fi
echo "$status" >"$exchange/status"
exec busybox reboot -nf
