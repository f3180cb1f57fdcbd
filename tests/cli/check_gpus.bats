#!/usr/bin/env bats
# With stand-ins for NVML, CUDA and nvidia-smi, so this tests the comparison, and not a GPU.
load ../support/checks

UUID=GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir gpus bin
    : >sjoule.toml
    export PATH=$PWD/bin:$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml SJOULE_SYSROOT=$PWD
    export LD_LIBRARY_PATH=$SJOULE_BUILD_DIR/simulated:$SJOULE_BUILD_DIR/simulated/cuda
    printf '%s\n' "uuid $UUID" 'name NVIDIA H100' 'power_mw 300000' 'memory_bytes 1073741824' 'celsius 60' 'sm_mhz 1980' >gpus/0
}

# smi_prints CELLS [CELLS_BEFORE_THE_LOAD]: for the power, utilisation, memory, temperature and clock.
smi_prints() {
    cat >bin/nvidia-smi <<TEXT
#!/bin/sh
case \$1 in *driver_version) exec echo 580.65 ;; esac
if [ -s launches ]; then echo "$UUID, $1"; else echo "$UUID, ${2:-$1}"; fi
TEXT
    chmod +x bin/nvidia-smi
}

status_of() { jq -r --arg check "$1" '.[] | select(.check == $check).status' <<<"$output"; }

@test "it runs a load, and tells the figures that agree from one that differs and one that sjoule lacks" {
    smi_prints '304.52, 99, 1024, 70, [N/A]' '304.52, 0, 1024, 70, [N/A]'
    run -1 sjoule check-gpus --seconds 3 --format json
    [[ $(status_of GPU) == ok && $(status_of power) == ok && $(status_of memory) == ok ]]
    [[ $(status_of temperature) == problem && $(status_of utilisation) == problem && $(status_of clock) == note ]]
    [[ $output == *'300 W / 305 W at full load'* && -s launches ]]
}

@test "agreement on a GPU that the load did not reach is no success" {
    smi_prints '300.00, 99, 1024, 60, 1980'
    run -1 sjoule check-gpus --seconds 3 --format json
    [[ $(status_of GPU) == problem && $(status_of power) == ok ]]
}

@test "a GPU whose power cannot be compared is no success" {
    smi_prints '[N/A], 99, 1024, 60, 1980'
    run -1 sjoule check-gpus --seconds 3 --format json
    [[ $(status_of power) == problem ]]
}

@test "it says why it cannot run" {
    printf '#!/bin/sh\necho "NVIDIA-SMI has failed" >&2\nexit 9\n' >bin/nvidia-smi
    chmod +x bin/nvidia-smi
    run -1 sjoule check-gpus
    [[ $output == *'NVIDIA-SMI has failed'*'srun --gpus=1'* ]]
    smi_prints '300.00, 0, 1024, 60, 1980'
    touch refuses
    run -1 sjoule check-gpus --seconds 3
    [[ $output == *'cannot allocate 256 MiB: out of memory'* ]]
}
