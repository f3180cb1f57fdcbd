#!/usr/bin/env bats
# `sjouled --restore`, the unit that calls it, and the simulated devices that obey their settings.
load ../support/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$SJOULE_BUILD_DIR/simulated:$PATH SJOULE_CONFIG=$PWD/sjoule.toml
    export SJOULE_SYSROOT=$PWD/sysroot LD_LIBRARY_PATH=$SJOULE_BUILD_DIR/simulated
    printf '[agent]\nrun_dir = "%s/run"\n' "$PWD" >sjoule.toml
    simulate-hardware "$PWD/n1" "$SJOULE_SYSROOT" 65532 3>&- &
    simulator=$!
    eventually test -e sysroot/ready
}

teardown() {
    kill "$simulator"
    wait "$simulator" || true
}

# lower JOB GPU: what an agent leaves if it dies while that job is slowed.
lower() {
    mkdir -p run/saving
    printf 'sjoule saving journal 1\nnvidia-clock\t%s\t%s\t1095\t1275\t-\t1275\nend\n' "GPU-simulated-n1-$2"{,} >"run/saving/$1"
    echo 1275 >"sysroot/gpus/nvidia$2.clock_mhz"
}
clocks() { cat sysroot/gpus/nvidia[01].clock_mhz | xargs; }

@test "it restores one job or all, though saving is not enabled" {
    sjouled --restore
    [[ ! -e run ]]
    lower 7 0
    lower 8 1
    run -2 sjouled --restore 7_1
    prints_nothing sjouled --restore 7
    [[ $(clocks) == 'default 1275' && $(ls run/saving) == 8 ]]
    prints_nothing sjouled --restore
    [[ $(clocks) == 'default default' && -z $(ls run/saving) ]]
}

@test "it restores with settings that have become invalid, or are missing" {
    for line in 'colour = "red"' 'this is [not TOML'; do
        lower 7 0
        echo "$line" >>sjoule.toml
        run -0 sjouled --restore
        [[ $output == *sjoule.toml:*"recorded in $PWD/run"* && $(clocks) == 'default default' ]]
    done
    lower 7 0
    rm sjoule.toml
    prints_nothing sjouled --restore --run-dir "$PWD/run"
    [[ $(clocks) == 'default default' ]]
}

@test "a damaged journal fails it, and stays" {
    lower 7 0
    lower 8 1
    truncate -s 40 run/saving/7
    run -1 sjouled --restore
    [[ $output == *'run/saving/7 is damaged'* && $(clocks) == '1275 default' && $(ls run/saving) == 7 ]]
}

@test "the unit restores when it stops, and has the rights to write only with the drop-in" {
    sed -E "s|=(-?)/.*/sjouled|=\\1$SJOULE_BUILD_DIR/bin/sjouled|; /^Documentation/d" "$SJOULE_BUILD_DIR/packaging/sjouled.service" >sjouled.service
    has sjouled.service '^ExecStopPost=-/.*/sjouled --restore$'
    has sjouled.service '^(ReadWritePaths|RuntimeDirectory|Capability.*SYS_ADMIN)' 0
    install -D "$SJOULE_BUILD_DIR/packaging/saving.conf" -m 644 sjouled.service.d/saving.conf
    command -v systemd-analyze >/dev/null || skip "systemd is not installed"
    SYSTEMD_LOG_LEVEL=debug systemd-analyze verify "$PWD/sjouled.service" >loaded 2>log
    has loaded 'CapabilityBoundingSet:.* cap_sys_ptrace cap_sys_admin'
    has loaded 'ReadWritePaths: -/sys/devices/system/cpu/cpufreq .*intel-rapl .*card71/'
    has log 'saving.conf:[0-9]+:' 0
}

@test "a simulated device at a lower setting works more slowly, and draws less" {
    echo 300 | tee n1/gpu0.watts n1/gpu1.watts n1/cpu0.watts
    echo 1275 >sysroot/gpus/nvidia0.clock_mhz
    echo 2400000 >sysroot/sys/devices/system/cpu/cpufreq/policy1/scaling_max_freq
    # 50 W idle, and the other 250 W by the cube of 1275 / 1410.
    eventually has sysroot/gpus/1 '^power_mw 234847$'
    eventually has sysroot/clocks/cpu0 '^0.80'
    simulated-work gpu0 4 50 | mentions '^slowdown 0.1059$'
    simulated-work gpu1 4 50 | mentions '^slowdown 0.0000$'
    simulated-work cpu0 4 50 --clock-share 0.5 | mentions '^slowdown 0.1250$'

    echo 250000 >sysroot/gpus/nvidia1.limit_mw
    echo 150000000 >sysroot/sys/class/powercap/intel-rapl:0/constraint_0_power_limit_uw
    eventually has sysroot/gpus/0 '^power_mw 250000$'
    eventually has sysroot/clocks/cpu0 '^0.7111'
}
