#!/usr/bin/env bats
# What restores a job's clocks when no agent does, and what the doctor says of them.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load gpus

teardown() { kill -0 "$(pid_of n1)" 2>/dev/null || cluster-ctl start n1; }

journal() { echo "/run/sjoule/saving/$1"; }
has_no_journal() { cluster-ctl on n1 test ! -e "$(journal "$1")"; }

# lower JOB: what an agent leaves if it dies while that job is slowed.
lower() {
    local limit=/run/node/sysroot/sys/class/powercap/intel-rapl:0/constraint_0_power_limit_uw
    cluster-ctl on n1 mkdir -p /run/sjoule/saving
    {
        echo 'sjoule saving journal 1'
        printf 'nvidia-clock\t%s\t%s\t1095\t1275\t-\t1275\n' GPU-simulated-n1-0{,}
        printf 'rapl-limit\tsocket 0\t%s\t250000000\t200000000\t-\t200000000\nend\n' "$limit"
    } | cluster-ctl on n1 tee "$(journal "$1")" >/dev/null
    echo 1275 >n1/sysroot/gpus/nvidia0.clock_mhz
    echo 200000000 | cluster-ctl on n1 tee "$limit" >/dev/null
}

is_at_full_speed() {
    [[ $(cat n1/sysroot/gpus/nvidia0.clock_mhz n1/sysroot/sys/class/powercap/*/*_power_limit_uw | xargs) == 'default 250000000' ]]
}

# With the agent dead, a job on n1 is slowed and ends.
end_a_slowed_job() {
    hold a --gres gpu:1
    job=$(<a.id)
    signal_daemon KILL n1
    lower "$job"
    "$@"
    touch a.go
    eventually queue_is_empty
    eventually slurm_says "$job" 'COMPLETED|0:0'
    eventually n1_is_idle
}

@test "a job's end restores its settings when the agent is dead" {
    end_a_slowed_job true
    is_at_full_speed
    has_no_journal "$job"
}

@test "a journal that cannot be restored is logged and reported, and drains no node" {
    damage() { cluster-ctl on n1 truncate -s 30 "$(journal "$job")"; }
    end_a_slowed_job damage
    mentions "job $job may still be lowered: .*is damaged" <log/n1-slurmd.log
    doctor_on n1 '.check == "saving" and .status == "problem" and (.detail | test("is damaged"))'
    lower "$job"
    doctor_on n1 '.check == "saving" and .remedy == "Run as root: sjouled --restore \($job)"' --arg job "$job"
    cluster-ctl on n1 sjouled --restore "$job"
    is_at_full_speed
}

@test "the doctor lists the controls, and sees that an agent lacks the rights" {
    printf '[save]\nenabled = true\n' >saving.toml
    SJOULE_CONFIG=$PWD/saving.toml doctor_on n1 '.status == "ok" and .detail == "gpu-power-limit can go down to 25%"'
    signal_daemon KILL n1
    cluster-ctl on n1 setpriv --bounding-set -sys_admin sjouled </dev/null &>bounded.log 3>&- &
    echo $! >n1/sjouled.pid
    eventually has bounded.log 'listening in'
    SJOULE_CONFIG=$PWD/saving.toml doctor_on n1 '.status == "problem" and (.detail | test("gpu-clock.*CAP_SYS_ADMIN"))'
    signal_daemon KILL n1
}

@test "the epilog restores at a site that has no extern steps" {
    sed -i '/^PrologFlags=/d' /etc/slurm/slurm.conf
    restart_slurm
    end_a_slowed_job true
    is_at_full_speed
    has_no_journal "$job"
}
