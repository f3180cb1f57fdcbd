# shellcheck shell=bash
# For suites that start tools/cluster themselves.

setup() {
    export cluster=$BATS_TEST_DIRNAME/../../tools/cluster
    cd "$BATS_TEST_TMPDIR" || return
}

# The script has written its cluster's folder to ./where.
left_nothing() {
    local folder cgroups mounts
    folder=$(<where) && mounts=$(</proc/mounts) || return
    folder=${folder%/work}
    # find fails when another cluster's cgroup goes meanwhile, so its output must show that it worked.
    cgroups=$(find /sys/fs/cgroup -type d 2>/dev/null) || true
    [[ $folder == */sjoule-cluster.* && $cgroups == /sys/fs/cgroup* ]] &&
        [[ ! -e $folder && $cgroups$mounts != *"${folder##*/}"* ]] && ! grep -qsF "CLUSTER_STATE=$folder" /proc/[0-9]*/environ
}
