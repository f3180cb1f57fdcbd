#!/usr/bin/env bash
# Process 1 of the namespace that holds QEMU: fits the build to the guest, boots it, and relays its output and status.
# Usage: host.sh BUILD MODE SCRIPT [ARGUMENT...]
set -euo pipefail
here=$(dirname "$0") build=$(readlink -f "$1") mode=$2
shift
exchange=$CLUSTER_STATE/vm
# shellcheck source=tools/cluster.d/vm/qemu.sh
source "$here/qemu.sh"

fail() {
    echo "tools/cluster: $1. The end of its log:" >&2
    tail -n 30 "$2" >&2
    exit 1
}

# Slurm loads only a plugin that was compiled for its own release.
build_plugin() {
    # Under sudo, files of root's in the build folder would stop its owner's next build.
    local as_owner=(runuser -u "$(stat -c %U "$build")" --)
    tar -C "$image/include" -c slurm | "${as_owner[@]}" tar -C "$build" -x --one-top-level=vm-include
    "${as_owner[@]}" flock "$build" cmake --build "$build" --parallel "$(nproc)" --target spank_sjoule_vm \
        &>"$exchange/plugin.log" || fail "cannot build the plugin with the guest's Slurm headers" "$exchange/plugin.log"
    install "$build/lib/spank_sjoule_vm.so" "$CLUSTER_STATE/lib/spank_sjoule.so"
}

copy_missing_libraries() {
    local name path
    mkdir "$exchange/libraries"
    find "$CLUSTER_STATE" -type f -perm -u+x -exec ldd {} + 2>/dev/null | awk '$3 ~ /^\// { print $1, $3 }' | sort -u |
        while read -r name path; do
            grep -qxF "$name" "$image/libraries" || install "$path" "$exchange/libraries/$name"
        done || true
}

# The guest sees these at their own paths: all that is not the operating system's, and the checkout wherever it is.
shared_folders() {
    find / -mindepth 1 -maxdepth 1 -type d -regextype posix-extended \
        ! -regex '/(bin|boot|dev|etc|host|lib.*|lost\+found|proc|run|sbin|sys|usr|var)' -print0
    printf '%s\0' "$(readlink -f "$here/../../..")" "$build"
}

describe_the_call() {
    cp "$here/guest.sh" "$exchange/"
    printf '%s\0' "$@" >"$exchange/arguments"
    env -0 >"$exchange/environment"
    shared_folders >"$exchange/folders"
}

# Output comes back in files, because a virtual port drops what is in flight when the guest ends.
run_without_terminal() {
    local qemu
    touch "$exchange/stdout"
    # One file for both keeps their lines in order.
    [[ /dev/stdout -ef /dev/stderr ]] || touch "$exchange/stderr"
    # Through cat, so that QEMU cannot change the modes of the caller's standard input.
    run_qemu "$image/disk" virtserialport,nr=1 < <(cat 2>/dev/null) >/dev/null &
    qemu=$!
    local follow=(tail --bytes=+1 --follow --sleep-interval=0.2 "--pid=$qemu") errors=
    if [[ -e $exchange/stderr ]]; then
        "${follow[@]}" "$exchange/stderr" >&2 &
        errors=$!
    fi
    "${follow[@]}" "$exchange/stdout" &
    wait $! "$qemu" ${errors:+"$errors"}
}

[[ $(uname -m) == x86_64 ]] || {
    echo "tools/cluster: --vm runs the host's build in an x86-64 guest, so it needs an x86-64 host." >&2
    exit 1
}
# It holds the caller's environment.
mkdir -m 700 "$exchange"
image=$(bash "$here/image.sh" "$CLUSTER_STATE" </dev/null)
[[ -n $CLUSTER_SLURM_PREFIX ]] || build_plugin </dev/null
copy_missing_libraries
describe_the_call "$@"
if [[ $mode == shell && -t 0 && -t 1 ]]; then
    stty size >"$exchange/terminal"
    run_qemu "$image/disk" virtconsole || true
else
    run_without_terminal || true
fi
[[ -s $exchange/status ]] || fail "the virtual machine stopped before the script ended" "$exchange/console.log"
exit "$(<"$exchange/status")"
