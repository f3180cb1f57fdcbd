#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
# What an admin meets while installing and upgrading.
load cluster

restart_slurmd() {
    local pid
    pid=$(<"/run/slurmd-$1.pid")
    kill "$pid"
    eventually is_gone "$pid"
    setsid --fork cluster-ctl on "$1" slurmd -D -N "$@" </dev/null &>>"log/$1-slurmd.log" 3>&-
    eventually as alice srun --immediate=10 --nodelist "$1" true
}

@test "check-meters passes a node whose meter agrees, and fails one whose meter does not" {
    check=$BATS_TEST_DIRNAME/../../packaging/check-meters
    run -0 "$check" n1 4 echo 'Power: 150 W'
    [[ ${lines[1]} =~ ^idle\ +1[45].\..\ +150.0\ .*measured,\ components$ && ${lines[2]} == busy* ]]
    run -1 "$check" n1 4 echo 200
    [[ ${lines[1]} =~ \ -2[456]\..% ]]
    run -1 "$check" n1 4 echo off
    [[ $output == *'printed no number'* ]]
}

@test "check-meters stops, and ends its job, when the meter fails or sjoule has no figure" {
    check=$BATS_TEST_DIRNAME/../../packaging/check-meters
    run -1 "$check" n1 60 sh -c 'echo >>polls; [ "$(wc -l <polls)" -lt 3 ] && echo 150'
    [[ $output == *'failed or printed no number'* && $output != *idle* ]]
    was_cancelled() { sacct -nXP --name check-meters -o State | mentions CANCELLED; }
    eventually was_cancelled
    signal_daemon TERM n1
    run -1 "$check" n1 3 echo 150
    restore_daemons
    [[ $output == *'Run sjoule doctor on n1'* && $output != *idle* ]]
}

@test "the hub's --check warns of a login or a secret that would stop it, and makes nothing" {
    run -0 sjoule-hub --check
    [[ -z $output ]]
    for fault in "hub.user = 'nobody-here'|useradd --system nobody-here" "metrics.token_file = '$PWD/absent'|$PWD/absent"; do
        printf '%s\n' "hub.store = '$PWD/unmade/sjoule.db'" "${fault%|*}" >faulty.toml
        run -0 sjoule-hub --check --config faulty.toml
        [[ $output == *'warning: '*"${fault#*|}"* && ! -e unmade ]]
    done
}

@test "a host without MUNGE's library is told to install it" {
    run -1 unshare --mount sh -c 'for library in /usr/lib/*/libmunge.so.2; do mount --bind /dev/null "$library"; done; sjoule nodes'
    [[ $output == *'libmunge.so.2 is not installed here. Install MUNGE'* ]]
}

@test "with a plugin for another Slurm, jobs run unmeasured, its options are refused, and doctor says why" {
    cp /etc/slurm/plugstack.conf plugstack.conf
    install "$SJOULE_BUILD_DIR/lib/spank_sjoule_mismatched.so" spank_sjoule.so
    echo "optional $PWD/spank_sjoule.so" >/etc/slurm/plugstack.conf
    restart_slurmd n1
    job=$(submit --nodelist n1 --wrap 'srun echo ran; exit 7' 2>said)
    eventually slurm_says "$job" 'FAILED|7:0'
    has "$job.out" '^ran$'
    mentions -E 'Incompatible (Slurm )?plugin' <said
    finish "$job"
    holds '.cpu.seconds == null and .missing[0].node == "n1"' <"$job.json"
    no_node_is_drained
    run ! submit --energy-report --wrap true
    [[ $output == *'unrecognized option'* ]]
    run -1 sjoule doctor
    [[ $output == *'built for Slurm'*'20.11'* ]]
    cp plugstack.conf /etc/slurm/
    restart_slurmd n1
}

@test "a configless node gets the plugin's line and gres.conf from the controller" {
    cluster-ctl on n2 mount -t tmpfs tmpfs /etc/slurm
    restart_slurmd n2 --conf-server head
    signal_daemon TERM n2
    restore_daemons
    job=$(submit --nodelist n2 --gres=gpu:1 --energy-report --wrap 'srun sleep 2')
    finish "$job"
    has_report "$job.out"
    holds '.missing == [] and (.gpus | length) == 1 and .energy.gpu_joules > 0' <"$job.json"
    cluster-ctl on n2 sjoule doctor
}
