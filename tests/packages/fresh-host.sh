#!/usr/bin/env bash
# Boots a fresh Debian 12 with systemd and a one-node Slurm, gives it two revisions of the packages, and runs
# fresh_host.bats there. It has no network, so what the packages need is downloaded first.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -z ${CLUSTER_STATE:-} ]]; then
    CLUSTER_STATE=$(mktemp -d /var/tmp/sjoule-packages.XXXXXX)
    export CLUSTER_STATE
    trap 'rm -rf --one-file-system "$CLUSTER_STATE"' EXIT
    for revision in 2 1; do
        runuser -u "$(stat -c %U .)" -- make --silent package REVISION=$revision >/dev/null
        mkdir -p "$CLUSTER_STATE/root/trial/$revision"
        cp build/packages/*.deb "$CLUSTER_STATE/root/trial/$revision"
    done
    setpriv --pdeathsig KILL unshare --pid --fork --kill-child --mount-proc tests/packages/fresh-host.sh
    exit
fi

root=$CLUSTER_STATE/root exchange=$CLUSTER_STATE/vm
# shellcheck source=tools/cluster.d/vm/qemu.sh
source tools/cluster.d/vm/qemu.sh
image=$(bash tools/cluster.d/vm/image.sh "$CLUSTER_STATE" </dev/null)
cp tests/packages/{fresh_host.bats,site.sh} tests/support/checks.bash docs/installing.md "$root/trial/"

echo "Making a fresh Debian 12." >&2
# shellcheck disable=SC2016 # apt and mmdebstrap expand them.
mmdebstrap --quiet --mode=root --variant=apt --skip=check/empty,cleanup/apt/lists,cleanup/apt/cache --aptopt='Acquire::Retries "5"' \
    --include=systemd-sysv,dbus,udev,slurmctld,slurmd,slurm-client,munge,exim4-daemon-light,iproute2,procps,sudo,man-db,bats,jq \
    --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
    --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install -qq --download-only --install-recommends "$1"/trial/1/*.deb' \
    --customize-hook='chroot "$1" bash /trial/site.sh' \
    bookworm "$root" "deb ${SJOULE_VM_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)} bookworm main"
mke2fs -q -t ext4 -O ^has_journal -d "$root" "$CLUSTER_STATE/disk" 4G

mkdir "$exchange"
touch "$exchange/stdout"
echo "ln -s /host$exchange /trial/exchange && exec /sbin/init" >"$exchange/guest.sh"
run_qemu "$CLUSTER_STATE/disk" virtserialport,nr=1 </dev/null >/dev/null &
tail --bytes=+1 --follow "--pid=$!" "$exchange/stdout"
[[ -s $exchange/status ]] || { tail -n 30 "$exchange/console.log" >&2; exit 1; }
exit "$(<"$exchange/status")"
