#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load cluster

doctor() { cluster-ctl on n1 sjoule doctor "$@"; }

# finds CHECK DETAIL REMEDY: it exits 1 with a problem that matches those patterns.
finds() {
    local status=0
    doctor --format json >doctor.json || status=$?
    ((status == 1)) && holds 'any(.[]; .status == "problem" and .check == $check and (.detail | test($detail))
                              and (.remedy | test($remedy)))' --arg check "$1" --arg detail "$2" --arg remedy "$3" <doctor.json
}

@test "a sound installation has no problem, on a node or a login host, for root or a user" {
    draw n1 gpu0 320
    eventually doctor --format csv --output doctor.csv
    has doctor.csv '^NVML,ok,"GPU-simulated-n1-0: 3[0-9][0-9] W'
    has doctor.csv '^Cray,note,none: '
    has doctor.csv '^plugin,ok,'
    run -0 sjoule doctor
    [[ ${lines[-1]} == 'No problems.' ]]
    run -0 as alice sjoule doctor
}

@test "a lost GPU is a problem" {
    echo 15 >n1/sysroot/gpus/init
    finds NVML 'fallen off the bus' nvidia-smi
    rm n1/sysroot/gpus/init
}

@test "so is a plugin that is not listed, or is required" {
    cp /etc/slurm/plugstack.conf plugstack.conf
    sed -i s/^optional/required/ /etc/slurm/plugstack.conf
    finds plugin required optional
    : >/etc/slurm/plugstack.conf
    finds plugin 'does not list it' 'optional /.*/spank_sjoule.so'
    cp plugstack.conf /etc/slurm/
}

@test "so are an agent, a hub and a munged that do not answer" {
    signal_daemon STOP n1
    finds agent 'does not answer' restart
    signal_daemon CONT n1
    signal_daemon TERM hub
    finds hub 'did not answer' 'Start sjoule-hub'
    finds agent 'cannot use the hub' agent_port
    restore_daemons
    echo 'munge.socket = "/run/none"' >munge.toml
    SJOULE_CONFIG=munge.toml finds MUNGE /run/none 'Start munged'
}

@test "so are bad settings" {
    echo 'hub.hots = "head"' >bad.toml
    SJOULE_CONFIG=bad.toml finds settings 'bad.toml:1: hub.hots' Correct
    echo 'agent.cores = 640' >bad.toml
    SJOULE_CONFIG=bad.toml finds cores 'and sjoule 640' "agent.cores = $(sinfo -h -n n1 -o '%X %Y' | awk '{ print $1 * $2 }'),"
    echo 'agent.node = "node01"' >bad.toml
    SJOULE_CONFIG=bad.toml finds agent 'no node called node01' agent.node
    echo 'slurm.bin_dir = "/nowhere"' >bad.toml
    SJOULE_CONFIG=bad.toml finds Slurm /nowhere/scontrol slurm.bin_dir
    echo 'slurm.gres_conf = "/nowhere"' >bad.toml
    SJOULE_CONFIG=bad.toml finds GPUs /nowhere slurm.gres_conf
}

@test "so are Slurm settings that are a risk or that hide jobs from the hub, until the remedy is followed" {
    printf 'UnkillableStepTimeout=5\nPrivateData=jobs\n' >>/etc/slurm/slurm.conf
    scontrol reconfigure
    sacctmgr -i modify user sjoule set adminlevel=none
    eventually finds slurm.conf UnkillableStepTimeout=5 UnkillableStepTimeout=60
    finds "hub's rights" "other users' jobs" 'Run: sacctmgr modify user sjoule set adminlevel=operator'
    # The hub's uid is bob's on this node.
    printf 'hub.host = "head"\nhub.user = "%s"\n' "$(id -u bob)" >by-uid.toml
    SJOULE_CONFIG=$PWD/by-uid.toml may_exit 1 doctor --format json |
        holds '.[] | select(.check == "hub'\''s rights") | .status == "note" and (tojson | test("bob") | not)'
    SJOULE_CONFIG=$PWD/by-uid.toml may_exit 1 sjoule doctor | mentions 'sacctmgr modify user bob'
    sacctmgr -i modify user sjoule set adminlevel=operator
    sed -i /^UnkillableStepTimeout/d /etc/slurm/slurm.conf
    scontrol reconfigure
    eventually doctor
}

@test "the hub's squeue has none of the hub's descriptors" {
    install -d -m 777 wrapped
    for program in sacct sacctmgr scancel scontrol sinfo; do ln -s "$(command -v "$program")" wrapped/; done
    printf '#!/bin/bash\nls -l /proc/$$/fd >"$0.new"\nmv "$0.new" "$0.had"\nexec %s "$@"\n' "$(command -v squeue)" >wrapped/squeue
    chmod 755 wrapped/squeue
    signal_daemon TERM hub
    echo "slurm.bin_dir = '$PWD/wrapped'" >wrapped.toml
    cat /etc/sjoule/sjoule.toml >>wrapped.toml
    SJOULE_CONFIG=$PWD/wrapped.toml cluster-ctl start hub 3>&-
    eventually doctor_on n1 '.detail == "2 connected"'
    # A call that began before the agents came may still leave its list.
    for _ in 1 2; do
        rm -f wrapped/squeue.had
        eventually test -e wrapped/squeue.had
    done
    # 255 is the script itself.
    [[ $(awk '/->/ { print $9 }' wrapped/squeue.had | xargs) == '0 1 2 255' ]]
}

@test "a damaged page of the store is a problem" {
    eventually doctor_on n1 '.check == "hub'\''s store" and .status == "ok"'
    signal_daemon TERM hub
    page=$(as sjoule sqlite3 hub/sjoule.db "PRAGMA wal_checkpoint; SELECT rootpage FROM sqlite_master WHERE name = 'forecasts'" | tail -n 1)
    cluster-ctl start hub 3>&-
    eventually doctor
    printf garbage | dd of=hub/sjoule.db bs=4096 seek=$((page - 1)) conv=notrunc
    eventually finds "hub's store" 'failed its check' 'sjoule-hub restore'
}
