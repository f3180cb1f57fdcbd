# shellcheck shell=bash
# Boots a guest whose first process is $exchange/guest.sh, with the kernel in $image.
# shellcheck disable=SC2154 # The caller sets both.
# shellcheck source=tools/cluster.d/vm/bmc.sh
source "$(dirname "${BASH_SOURCE[0]}")/bmc.sh"

# run_qemu DISK PORT [OPTION...]: PORT is the kind of device that gets standard input.
run_qemu() {
    local kernel_options=(console=ttyS0 quiet panic=-1 oops=panic "CLUSTER_STATE=$CLUSTER_STATE"
        # Under emulation the hardening costs much time, and a busy host fails the checks of the clocks.
        mitigations=off nokaslr norandmaps init_on_alloc=0 cryptomgr.notests audit=0
        no_timer_check tsc=reliable nowatchdog)
    bmc_sensor_records >"$exchange/sensors"
    [[ ${CLUSTER_ICOUNT:-} != yes ]] || set -- "$@" -icount shift=0
    # With a thread for each CPU, QEMU 7.2 can run stale code while the kernel patches itself, and crash it.
    TMPDIR=$exchange qemu-system-x86_64 -nodefaults -no-user-config -no-reboot -display none -nic none "${@:3}" \
        -accel tcg,thread=single -cpu qemu64,+rdrand -smp 2 -m 3G \
        -kernel "$image/kernel" -initrd "$image/initramfs" -append "${kernel_options[*]}" \
        -drive "file=${1//,/,,},format=raw,if=virtio,snapshot=on" \
        -virtfs local,path=/,mount_tag=host,security_model=passthrough,multidevs=remap \
        -device "ipmi-bmc-sim,id=bmc,sdrfile=$exchange/sensors" -device isa-ipmi-kcs,bmc=bmc \
        -serial "file:$exchange/console.log" \
        -device virtio-serial -chardev stdio,id=input,signal=off -device "$2,chardev=input" 2>>"$exchange/console.log"
}
