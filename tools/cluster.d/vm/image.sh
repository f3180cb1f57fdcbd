#!/usr/bin/env bash
# Prints the folder of the guest's kernel, initramfs, disk and Slurm headers, making them first if the cache lacks them.
# Usage: image.sh SCRATCH, as root and in a mount namespace that will be thrown away.
set -euo pipefail
here=$(dirname "$0") root=$1/guest-root log=$1/guest-build.log
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sjoule-vm
recipe=("$here"/{image,furnish,initramfs,../accounting,../daemons}.sh)
image=$cache/$(cat "${recipe[@]}" | sha256sum | cut -c1-16)
packages=(slurmctld slurmd slurmdbd slurm-client libslurm-dev munge mariadb-server iproute2 procps
    bats jq sqlite3 curl libfreeipmi17 freeipmi-tools bpftool busybox-static kmod xz-utils)
umask 022

host_mirror() {
    # shellcheck disable=SC2016 # apt expands it.
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep .
}

# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root as $1.
make_root() {
    local mirror=${SJOULE_VM_MIRROR:-}
    [[ -n $mirror ]] || mirror=$(host_mirror || { apt-get update >&2 && host_mirror; }) || {
        echo "apt knows no Debian mirror. Name one in SJOULE_VM_MIRROR."
        return 1
    }
    local furnish='chroot "$1" env -i PATH=/usr/sbin:/usr/bin bash /recipe/furnish.sh'
    local download_kernel='cd "$1/recipe" && export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" &&
        apt-get download $(apt-cache depends linux-image-amd64 | grep -om1 "linux-image-[0-9].*")'
    mkdir -p "$root/recipe"
    cp "${recipe[@]}" "$root/recipe/"
    mmdebstrap --mode=root --variant=apt --skip=check/empty --include="${packages[*]}" \
        --aptopt='Acquire::Retries "5"' --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
        --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
        --customize-hook="$download_kernel" --customize-hook="$furnish kernel" \
        --customize-hook="unshare --net --uts --ipc --pid --fork $furnish database" \
        trixie "$root" "deb $mirror trixie main"
}

make_image() {
    local new=$1/guest-image
    make_root
    mkdir -p "$new/include"
    mv "$root"/boot/{kernel,initramfs} "$new/"
    mv "$root/usr/include/slurm" "$new/include/"
    ls "$root/usr/lib/x86_64-linux-gnu" >"$new/libraries"
    mke2fs -q -t ext4 -O ^has_journal,^metadata_csum -E lazy_itable_init=0 -d "$root" "$new/disk" 8G
    rm -rf --one-file-system "$root" "$cache/unfinished"
    # The first move may be a copy between file systems; only the second is atomic.
    mv "$new" "$cache/unfinished"
    mv "$cache/unfinished" "$image"
}

mkdir -p "$cache"
exec {lock}>"$cache/lock"
flock "$lock"
if [[ ! -d $image ]]; then
    echo "tools/cluster: making the virtual machine's disk in $cache. This takes a few minutes, once." >&2
    find "$cache" -mindepth 1 -maxdepth 1 -type d -mtime +14 -exec rm -rf {} +
    # In the background, because a function whose status is tested runs without set -e.
    make_image "$1" &>"$log" &
    wait $! || {
        echo "tools/cluster: cannot make the virtual machine's disk. The end of its log:" >&2
        tail -n 30 "$log" >&2
        exit 1
    }
fi
touch "$image"
echo "$image"
