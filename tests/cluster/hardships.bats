#!/usr/bin/env bats
# Under --simulate. Each test ends with the books checked: see books_agree.
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load cluster

# Each node then draws a steady 550 W.
WATTS=550

setup_file() {
    for node in n1 n2; do
        draw "$node" cpu0 200
        draw "$node" gpu0 300
    done
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail log/hub.log log/n?-sjouled.log || true
    [[ -z ${floods[*]:-} ]] || kill "${floods[@]}" || true
    scancel --partition main
    restore_daemons
}

# whole_job NODES SCRIPT: it holds those nodes whole, runs SCRIPT, and goes on until there is a file named after it.
whole_job() {
    job=$(submit --nodelist "$1" --exclusive --gres gpu:2 --no-requeue --wrap "$2; until [ -e \$SLURM_JOB_ID.go ]; do sleep 0.2; done")
    eventually job_has "$job" '.job.elapsed_seconds > 2 and .missing == []'
}

# ends_whole [NODE_COUNT]: the job ends well, with all of its energy, once.
ends_whole() {
    touch "$job.go"
    finish "$job"
    eventually job_has "$job" '.job.state == "COMPLETED" and .missing == [] and .energy.coverage > 0.97'
    job_has "$job" ".energy.joules / .job.elapsed_seconds / .energy.coverage | near($WATTS * ${1:-1}; 0.04)"
}


# What the nodes' books say that jobs took is what the jobs' own records say, and no job is listed twice.
books_agree() {
    local of_nodes
    of_nodes=$(sjoule nodes --since 2d --format json | jq -e '
        if all(.jobs_joules + .idle_joules + .system_joules == .meter_joules) then map(.jobs_joules) | add else null end') &&
        sjoule jobs --all-users --since 2d --format json | holds '
            (map(.job.id) | length == (unique | length))
            and (length as $count | map(select(.energy.quality != "estimated") | .energy.joules) | add - $nodes | fabs <= $count + 2)' \
            --argjson nodes "$of_nodes"
}

restart() { cluster-ctl start "$1" 3>&-; }

@test "agents and the hub are killed at random moments, and every job is whole" {
    whole_job n1 'srun ./workload cpu 2'
    array=$(submit --nodelist n2 --array 1-12%2 --output 'task-%a.out' --wrap 'srun ./workload cpu 0.5; sleep 1')
    RANDOM=${SEED:-9}
    victims=(n1 n2 hub)
    for ((round = 0; round < 12; round++)); do
        victim=${victims[round % 3]}
        sleep "$((RANDOM % 2)).$((RANDOM % 1000))"
        signal_daemon KILL "$victim"
        sleep "$((RANDOM % 2)).$((RANDOM % 1000))"
        restart "$victim"
    done
    ends_whole
    job_has "$job" '(.cpu.seconds | . >= 2 and . < 4) and (.steps | map(.id) | sort == ["0", "batch", "extern"])
                    and (.gpus | map(.mean_watts) | max | near(300; 0.04)) and any(.notes[]; test("agent was down"))'
    for task in {1..12}; do
        eventually job_has "${array}_$task" '.job.state == "COMPLETED" and .energy.joules > 0 and .cpu.seconds >= 0.5 and .cpu.seconds < 0.9'
    done
    eventually books_agree
    no_node_is_drained
}

@test "a job that begins while its agent is down is picked up with its start and its GPUs" {
    signal_daemon KILL n1
    job=$(submit --nodelist n1 --exclusive --gres gpu:2 --wrap './workload cpu 1; until [ -e $SLURM_JOB_ID.go ]; do sleep 0.2; done')
    eventually has "$job.out" cpu_seconds
    restart n1
    eventually job_has "$job" '(.energy.gpu_joules | numbers) > 1000'
    touch "$job.go"
    finish "$job"
    # NVML was closed when the agent died, so no GPU's counter tells of the time before the next agent.
    eventually job_has "$job" '.job.elapsed_seconds as $t | .missing == [] and (.gpus | length == 2) and .cpu.seconds >= 1
        and (.energy.cpu_joules | near(200 * $t; 0.04)) and (.gpus | map(.mean_watts) | max | near(300; 0.04))
        and (.energy.coverage | numbers) < 1 and any(.notes[]; test("A GPU meter .NVML. gave no usable readings"))'
    eventually books_agree
}

@test "while munged is down a job goes on, and nothing is lost" {
    whole_job n1 true
    munged=$(pgrep -x munged)
    mapfile -d '' command <"/proc/$munged/cmdline"
    kill "$munged"
    eventually is_gone "$munged"
    eventually grep -q MUNGE log/n1-sjouled.log
    cluster-ctl on n1 sjoule report "$job" --format json | holds '.energy.joules > 0'
    setsid --fork setpriv --reuid munge --regid munge --clear-groups "${command[@]}" </dev/null &>>log/munged.log 3>&-
    eventually munge -n
    ends_whole
    eventually books_agree
}

@test "while slurmctld is down a job is still reported" {
    whole_job n1 true
    controller=$(pgrep -xo slurmctld)
    kill "$controller"
    eventually is_gone "$controller"
    eventually grep -q 'squeue.*Reports lack Slurm' log/hub.log
    job_has "$job" '.job.state == "RUNNING" and .missing == []'
    setsid --fork slurmctld -D </dev/null &>>log/slurmctld.log 3>&-
    eventually squeue
    ends_whole
    eventually books_agree
}

@test "with full disks under the spool and the store, batches wait and then all arrive" {
    signal_daemon TERM hub
    signal_daemon TERM n1
    cp -a hub hub-copy
    cp -a n1/spool spool-copy
    mount -t tmpfs -o size=16m,mode=700,uid=sjoule tmpfs hub
    cp -a hub-copy/. hub/
    cluster-ctl on n1 sh -c 'mount -t tmpfs -o size=1m tmpfs /run/node/spool && cp -a spool-copy/. /run/node/spool/'
    restore_daemons
    whole_job n1 true

    cat /dev/zero >hub/filler || true
    eventually grep -q 'disk is full' log/hub.log
    fill_spool() { ! cluster-ctl on n1 sh -c 'cat /dev/zero >>/run/node/spool/filler' && grep -q 'Batches wait in memory' log/n1-sjouled.log; }
    eventually fill_spool
    second=$(submit --nodelist n2 --energy-report --wrap 'exit 3')
    eventually slurm_says "$second" 'FAILED|3:0'
    has_report "$second.out"
    rm hub/filler
    cluster-ctl on n1 rm /run/node/spool/filler
    ends_whole
    eventually job_has "$second" '.job.state == "FAILED" and .energy.joules != null and .energy.coverage != null'
    eventually books_agree
}

@test "a node's clock is minutes behind, and is then set an hour back under a job" {
    signal_daemon TERM n2
    echo -200 >clock.txt
    LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketimeMT.so.1) FAKETIME_TIMESTAMP_FILE=$PWD/clock.txt FAKETIME_CACHE_DURATION=1 \
        FAKETIME_DONT_FAKE_MONOTONIC=1 restart n2
    eventually node_is_heard n2
    whole_job n1,n2 'srun true'
    echo -3800 >clock.txt
    eventually grep -q 'the clock was set by -3600 s' log/n2-sjouled.log
    ends_whole 2
    job_has "$job" '(.job.elapsed_seconds | numbers) < 100'
    eventually books_agree
    signal_daemon TERM n2
}

@test "a user who floods and stalls the agent and the hub keeps no job from its report" {
    floods=()
    flood() {
        local log=flood-${#floods[@]}.log
        cluster-ctl on n1 setpriv --reuid bob --regid bob --clear-groups "$(command -v node)" flood.mjs "$@" >"$log" 3>&- &
        floods+=($!)
        eventually grep -q refused "$log"
    }
    install -m 644 "$BATS_TEST_DIRNAME/../support/flood.js" flood.mjs
    flood stall /run/sjoule/query.socket 200
    flood junk /run/sjoule/query.socket 10
    flood junk /run/sjoule/hooks.socket 1
    # From the address that everyone else here has, and from another host's.
    flood stall 6840 300
    flood stall 6841 300
    flood junk 6840 10 127.0.9.9
    flood stall 6841 900 127.0.9.9
    logged=$(wc -l <log/hub.log) since=$SECONDS

    signal_daemon KILL n1
    restart n1
    eventually node_is_heard n1
    job=$(submit --nodelist n1 --exclusive --gres gpu:2 --energy-report --wrap 'sleep 3; until [ -e $SLURM_JOB_ID.go ]; do sleep 0.2; done')
    ends_whole
    has_report "$job.out"
    (($(wc -l <log/hub.log) - logged <= SECONDS - since + 10))
    eventually books_agree
}

# Last, since the node stays down.
@test "a node that dies for good in mid-job leaves one job, with what it had sent" {
    whole_job n1,n2 'srun true'
    eventually each_node_has_sent "$job"
    signal_daemon KILL n2
    kill -KILL "$(</run/slurmd-n2.pid)"
    scontrol update NodeName=n2 State=DOWN Reason=dead
    eventually job_has "$job" '.job.state == "NODE_FAIL" and .missing[0].node == "n2" and every(.nodes[]; .energy.joules > 0)'
    eventually books_agree
    sjoule jobs --all-users --format json | holds 'every(.job.state != "RUNNING")'
    restore_daemons() { :; }
}
