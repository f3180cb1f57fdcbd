#!/busybox sh
# shellcheck shell=dash
# The guest's first process: mounts its disk and the host's files. CLUSTER_STATE comes from the kernel's command line.
set -e
# One may be for a CPU that this is not. A mount fails below if it was needed.
for module in /modules/*; do /busybox insmod "$module" || true; done
/busybox mkdir -p /dev
/busybox mount -t devtmpfs devtmpfs /dev
/busybox mount -t ext4 -o noatime,nobarrier /dev/vda /root
/busybox mkdir /root/host
/busybox mount -t 9p -o trans=virtio,msize=512000,cache=mmap host /root/host
/busybox mount -o move /dev /root/dev
exec /busybox switch_root /root /bin/bash "/host$CLUSTER_STATE/vm/guest.sh"
