#!/usr/bin/env bash
# Makes a bare Debian 12 with only git, make and sudo. An ordinary user there clones this repository's last commit and
# types the README's two commands. Of this machine it gets the resolver, the certificates, and a copy of ccache's cache.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -z ${CLONE_STATE:-} ]]; then
    CLONE_STATE=$(mktemp -d /var/tmp/sjoule-clone.XXXXXX)
    export CLONE_STATE
    trap 'rm -rf --one-file-system "$CLONE_STATE"' EXIT
    setpriv --pdeathsig KILL unshare --pid --fork --kill-child --mount-proc tests/packages/fresh-clone.sh
    exit
fi

root=$CLONE_STATE/root
owner=$(stat -c %U .)
commands=$(awk '/^```/ && ++fences == 2 { exit } fences == 1 && /^make /' README.md)
[[ $(wc -l <<<"$commands") == 2 ]]

echo "Making a fresh Debian 12." >&2
# shellcheck disable=SC2016 # apt expands it.
mirror=${SJOULE_VM_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)}
mmdebstrap --quiet --mode=root --variant=minbase --include=git,make,sudo,ca-certificates --aptopt='Acquire::Retries "5"' \
    --keyring=/usr/share/keyrings/debian-archive-keyring.gpg bookworm "$root" "deb $mirror bookworm main"
cp -L /etc/hosts /etc/resolv.conf "$root/etc/"
cp -L /etc/ssl/certs/ca-certificates.crt "$root/srv/certificates.pem"
runuser -u "$owner" -- git bundle create --quiet - HEAD >"$root/srv/sjoule.bundle"

chroot "$root" useradd --create-home --shell /bin/bash newcomer
echo 'newcomer ALL=(ALL:ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/newcomer"
cache=$(runuser -u "$owner" -- ccache --get-config cache_dir)
mkdir "$root/home/newcomer/.cache"
[[ ! -d $cache ]] || cp -r "$cache" "$root/home/newcomer/.cache/ccache"
chroot "$root" chown -R newcomer: /home/newcomer

# pivot_root, since the test cluster and Chromium cannot make their namespaces inside a chroot.
mount --bind "$root" "$root"
for folder in dev proc sys; do mount --rbind "/$folder" "$root/$folder"; done
cd "$root"
pivot_root . mnt
umount --lazy /mnt

env -i /sbin/runuser --login newcomer --command "set -exo pipefail
export NODE_EXTRA_CA_CERTS=/srv/certificates.pem
git -c advice.detachedHead=false clone --quiet /srv/sjoule.bundle sjoule
cd sjoule
$commands
git status --short | { ! grep .; }"
echo "Both commands passed in a fresh Debian 12."
