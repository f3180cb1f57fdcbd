# shellcheck shell=bash
# For suites that start tools/cluster themselves.

setup() {
    export cluster=$BATS_TEST_DIRNAME/../../tools/cluster
    cd "$BATS_TEST_TMPDIR" || return
}

# The script has written its cluster's folder to ./where.
left_nothing() {
    local name
    name=$(dirname "$(<where)")
    [[ ! -e $name && -z $(find /sys/fs/cgroup -name "${name##*/}" 2>/dev/null) ]] &&
        ! grep -q "${name##*/}" /proc/mounts && ! grep -qsF "CLUSTER_STATE=$name" /proc/[0-9]*/environ
}
