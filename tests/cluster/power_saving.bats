#!/usr/bin/env bats
# Slurm's own power saving. Its programs stop and start a node's slurmd and sjouled. Each test goes on from the one before.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load reconfigure
load views
load carbon

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || { sinfo -N && squeue && tail log/hub.log log/slurmctld.log log/power.log; } || true; }

# Powering down loses the checkpoint, as it would in /run. A node boots only once NODE.may-boot exists.
write_power_programs() {
    cat >suspend <<TEXT
#!/bin/bash
export PATH='$PATH'
cd '$CLUSTER_DIR' && exec >>log/power.log 2>&1
for node in \$(scontrol show hostnames "\$1"); do
    agent=\$(<"\$node/sjouled.pid")
    kill "\$(<"/run/slurmd-\$node.pid")" "\$agent"
    date +%s.%N >"\$node.down"
    while [[ -e /proc/\$agent ]]; do sleep 0.1; done
    cluster-ctl on "\$node" rm /run/sjoule/checkpoint
done
TEXT
    cat >resume <<TEXT
#!/bin/bash
$(declare -px | grep -E '^declare -x (PATH|SJOULE_[A-Z_]+|LD_LIBRARY_PATH)=')
cd '$CLUSTER_DIR' && exec >>log/power.log 2>&1
scontrol show hostnames "\$1" | grep -qx n1 || exit 1
until [[ -e n1.may-boot ]]; do sleep 0.1; done
cluster-ctl start n1
date +%s.%N >n1.up
setsid --fork cluster-ctl on n1 slurmd -b -D -N n1 </dev/null >>log/n1-slurmd.log 2>&1
TEXT
    chmod 755 suspend resume
}

setup_file() {
    setup
    write_power_programs
    (grid 0:400)
    (umask 077 && openssl rand -hex 24 >token)
    # n2 sends a batch only once an hour, so all that the hub gets of its ledger comes as it shuts down.
    signal_daemon TERM n2
    echo 'sampling.batch = "1h"' >/etc/sjoule/sjoule.toml.d/test.toml
    cluster-ctl start n2
    rm /etc/sjoule/sjoule.toml.d/test.toml
    echo $((EPOCHSECONDS + 1)) >began
    # n2 never resumes, and the second partition has Slurm give up on it soon.
    reconfigure "\$a SuspendProgram=$PWD/suspend\nResumeProgram=$PWD/resume\nSuspendTime=8\nSuspendTimeout=2\nResumeTimeout=120\nPartitionName=hasty Nodes=n2 ResumeTimeout=3"
    restart_hub_with "metrics.token_file = '$PWD/token'"
}

state_is() { [[ $(sinfo -h -n "$1" -o %T | sort -u) == "$2" ]]; }
time_at() { date -u -d "@$1" +%FT%TZ; }
# nodes_between SINCE UNTIL [OPTION...]
nodes_between() { sjoule nodes --since "$(time_at "$1")" --until "$(time_at "$2")" "${@:3}"; }
# ledger_has SINCE UNTIL CONDITION [JQ_OPTION...]
ledger_has() { nodes_between "$1" "$2" --format json | holds "INDEX(.node) | $3" "${@:4}"; }
has_passed() { ((EPOCHSECONDS >= $1)); }

metrics() { curl -sf --noproxy '*' -H "Authorization: Bearer $(<token)" http://127.0.0.1:6841/metrics >metrics.txt; }
is_off() { metrics && has metrics.txt "^sjoule_node_powered_down.node=\"$1\". 1" && has metrics.txt "^sjoule_node_reporting.node=\"$1\"" 0; }
is_silent() { metrics && has metrics.txt "^sjoule_node_(powered_down|reporting).node=\"$1\". 0" 2; }
cluster_page() { sign_in root && [[ $(status_of -b root.jar http://127.0.0.1:6842/cluster) == 200 ]]; }
doctor_finds() { may_exit 1 sjoule doctor --format json | holds "$1"; }

@test "a node that Slurm has powered down is off, and lowers no coverage and raises no alarm" {
    eventually state_is n1 idle~
    eventually state_is n2 idle~
    eventually is_off n1
    eventually is_off n2
    has metrics.txt '^sjoule_hub_check_ok.* 0$' 0
    doctor_finds 'map(select(.check == "nodes" or .check == "hub\u0027s agents").status) == ["ok", "ok"]'
    cluster_page
    has reply.txt silent 0
    mentions 'with 2 more powered down' <reply.txt

    now=$EPOCHSECONDS
    # The one span of n2 also has the moment that its agent's restart left unread.
    ledger_has "$(<began)" "$now" '.n1.coverage >= 0.99 and .n2.coverage >= 0.9'
    for node in n1 n2; do
        ledger_has "$(<began)" "$now" '.[$node] | .on_seconds >= 3 and (.off_seconds - ($now - $down) | fabs) < 1.5' \
            --arg node "$node" --argjson now "$now" --argjson down "$(<"$node.down")"
    done
    as alice sjoule nodes --since "$(time_at "$(<began)")" --format json | holds '.[0] | .node == "all" and .coverage >= 0.95 and .off_seconds > 0'
    ledger_has $((now - 2)) "$now" 'every(.n1, .n2; .meter_joules == null and .coverage == null and .off_seconds == 2)'
    nodes_between $((now - 2)) "$now" >nodes.txt 2>&1
    has nodes.txt '^n[12] .* 2(\.0)?s$' 2
    has nodes.txt 'no node has reported' 0
}

@test "a flexible job is planned while every node is off" {
    grid 0:400 900:100 1200:400
    job=$(flexible)
    eventually is_planned_for "$job" 900
    state_is n1 idle~
    state_is n2 idle~
    scancel "$job"
}

@test "a job has not started while its node boots, and is then measured whole" {
    submit -w n1 --mem 100 --time 5 --wrap 'touch booted.started; until [ -e booted.go ]; do sleep 0.2; done; sleep 2' >booted.id
    job=$(<booted.id)
    scontrol update NodeName=n2 State=POWER_UP
    eventually job_has "$job" '.job.state == "CONFIGURING"'
    job_has "$job" '.job.start == null and .job.elapsed_seconds == null and .missing == [] and .energy.coverage == null'
    # A hub that starts asks accounting at once, which then has the time of the allocation as the job's start.
    eventually slurm_says "$job" 'RUNNING|0:0'
    restart_hub_with "metrics.token_file = '$PWD/token'"
    eventually state_is n2 down~
    job_has "$job" '.job.state == "CONFIGURING" and .job.start == null and .energy.joules == null'
    is_off n1

    touch n1.may-boot
    eventually test -e booted.started
    # This keeps n1 up for the last test.
    hold holder
    let_go booted
    read -r start elapsed < <(SLURM_TIME_FORMAT=%s sacct -nX -j "$job" -o Start,ElapsedRaw)
    measured "$job" '.energy.coverage >= 0.99 and (.job.start | fromdate) == $start and $start >= ($up | floor)
        and (.job.elapsed_seconds - $elapsed | fabs) < 2' --argjson start "$start" --argjson elapsed "$elapsed" --argjson up "$(<n1.up)"
}

@test "a node that failed to resume is silent" {
    eventually is_silent n2
    # The round in which the hub sees the failure still counts as off.
    failed=$((EPOCHSECONDS + 1))
    eventually has_passed $((failed + 3))
    ledger_has "$failed" "$EPOCHSECONDS" '.n2 | .coverage == 0 and .off_seconds == 0'
}

@test "a node that is up is silent once its agent is killed, and its earlier time off still counts" {
    killed=$EPOCHSECONDS
    signal_daemon KILL n1
    eventually is_silent n1
    ledger_has $((killed + 1)) "$EPOCHSECONDS" '.n1 | .coverage == 0 and .off_seconds == 0'
    doctor_finds 'any(.check == "nodes" and .status == "problem" and (.detail | test("for n1,")))'
    cluster_page
    mentions silent <reply.txt
    ledger_has "$(<began)" $((killed - 2)) '.n1 | .coverage >= 0.97 and (.off_seconds - ($up - $down) | fabs) < 2' \
        --argjson up "$(<n1.up)" --argjson down "$(<n1.down)"
}
