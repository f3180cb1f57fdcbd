#!/usr/bin/env bash
# Runs in a chroot of the guest while its disk is made, to do at full speed what would be slow under emulation.
set -euo pipefail
modules=(virtio_pci virtio_blk virtio_console crc32c_generic ext4 9pnet_virtio 9p ipmi_si ipmi_devintf)

# The package is only unpacked: installing it would build an initramfs for real hardware, and keep every module.
kernel() {
    local version order module
    cd "$(mktemp -d)"
    dpkg-deb --extract /recipe/linux-image-*.deb package
    rm /recipe/linux-image-*.deb
    version=$(ls package/usr/lib/modules)
    mv "package/boot/vmlinuz-$version" /boot/kernel
    ln -s usr/lib package/lib
    depmod --basedir package "$version"
    mkdir -p initramfs/{modules,root}
    modprobe --dirname package --set-version "$version" --show-depends --all "${modules[@]}" |
        awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", ++count, $2 }' |
        while read -r order module; do
            cp "$module" "initramfs/modules/$order-${module##*/}"
        done
    xz --decompress initramfs/modules/*.xz
    cp /usr/bin/busybox initramfs/
    install /recipe/initramfs.sh initramfs/init
    (cd initramfs && find . | busybox cpio -o -H newc) >/boot/initramfs
    rm -rf "$PWD"
}

database() {
    # shellcheck source=tools/cluster.d/daemons.sh
    source /recipe/daemons.sh
    # shellcheck source=tools/cluster.d/accounting.sh
    source /recipe/accounting.sh
    CLUSTER_DIR=$(mktemp -d)
    mkdir "$CLUSTER_DIR/log"
    name_the_head
    printf '127.0.0.1 localhost\n127.0.1.1 head\n' >/etc/hosts
    printf '%s\n' ClusterName=test SlurmctldHost=head AccountingStorageHost=head \
        AccountingStorageType=accounting_storage/slurmdbd >/etc/slurm/slurm.conf
    start_accounting
    run_sql SHUTDOWN
    await mariadb grep -q 'Shutdown complete' "$CLUSTER_DIR/log/mariadb.log"
    mv "$database" "$prepared_database"
    rm -rf /var/lib/mysql
}

case $1 in
    kernel) kernel ;;
    database) database ;;
esac
