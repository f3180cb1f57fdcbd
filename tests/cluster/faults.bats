#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load cluster

teardown() {
    [[ ! -e /etc/sjoule/sjoule.toml.d/test.toml ]] || { restart_hub_with && rm /etc/sjoule/sjoule.toml.d/test.toml; }
    restore_daemons
}

# Leaves the batch job's id in $job.
jobs_run_as_usual() {
    job=$(submit -N2 --energy-report --wrap 'srun ./workload cpu 0.5; exit 7')
    run -5 as alice srun -N2 --energy-report sh -c 'exit 5'
    eventually slurm_says "$job" 'FAILED|7:0'
    has "$job.out" cpu_seconds 2
    eventually left_queue "$job"
    no_node_is_drained
}

spool_is_empty() { prints_nothing find n1/spool n2/spool -type f; }

@test "a daemon that is started again has read its settings by the time that the test goes on" {
    late=/etc/sjoule/sjoule.toml.d/late.toml
    for daemon in hub n1; do
        signal_daemon TERM "$daemon"
        echo 'sampling.intervall = "2s"' >"$late"
        run cluster-ctl start "$daemon"
        rm "$late"
        [[ $status == 1 && $output == *'stopped as it started'*'late.toml:1: sampling.intervall'* ]]
        cluster-ctl start "$daemon"
        sjoule nodes
    done
    doctor_on n1 '.check == "agent" and (.detail | test("connected to the hub|hub has not answered"))'
}

@test "the hub refuses a request, a body or rules past their limits, and a period of any length costs it little" {
    local hub
    hub=$(<hub.pid)
    head -c 2M /dev/zero | curl -s --noproxy '*' -o reply.json -w '%{http_code}' --data-binary @- \
        "http://head:6841/api/v1/import" | mentions -x 413
    holds_in reply.json '.error | contains("limit of 1 MiB")'
    { head -c 400000 /dev/zero | tr "\0" x | sed 's/x/a./g' && echo 'a = 1'; } >deep.toml
    run -1 sjoule policy replay --rules deep.toml
    [[ $output == *'limit of 10,000 dots'* ]]
    # shellcheck disable=SC2046 # Each number is a job.
    run -1 sjoule jobs $(seq 20000)
    [[ $output == *'limit of about 30 KiB'* ]]
    sjoule policy replay --rules "$BATS_TEST_DIRNAME/../../packaging/policy-berzelius.toml" --since 0001-01-01
    for command in nodes site budget 'usage --by hour' 'usage --by month,node' 'policy log'; do
        # shellcheck disable=SC2086 # A command has several words.
        sjoule $command --since 0001-01-01 --until 9999 >/dev/null
    done
    (($(awk '/VmHWM/ { print $2 }' "/proc/$hub/status") < 300000))
}

@test "with one agent killed, jobs run and the report names its node" {
    signal_daemon KILL n2
    jobs_run_as_usual
    has "$job.out" '^Missing  n2 '
    finish "$job"
    holds '(.energy.coverage | . > 0.2 and . <= 0.5) and .nodes[1].energy.joules == null and .nodes[0].energy.joules != null' <"$job.json"
}

@test "with both agents killed, jobs run, and their energy is unknown until accounting gives an estimate" {
    restart_hub_with 'accounting.catch_up = false'
    signal_daemon KILL n1
    signal_daemon KILL n2
    jobs_run_as_usual
    eventually grep -qE '^Energy   unknown|^sjoule: no energy report yet' "$job.out"
    finish "$job"
    holds '.energy.joules == null and .cpu.seconds == null and (.missing | length) == 2' <"$job.json"
    restart_hub_with
    eventually job_has "$job" '.energy.quality == "estimated" and .energy.coverage == null and .sources == ["model"] and .cpu.seconds > 0.9'
}

@test "with its first node's agent killed, a job that inherited a restart count still gets its report" {
    signal_daemon KILL n1
    job=$(SLURM_RESTART_COUNT=1 submit -N2 --energy-report --wrap 'echo "count $SLURM_RESTART_COUNT"; srun true')
    has_report "$job.out"
    has "$job.out" '^Missing  n1 '
    has "$job.out" '^count 1$'
    # Only the step on n2 was seen, and the script may have failed after it.
    has "$job.out" '^Job .*exit 0' 0
}

@test "with its agent killed and the hub behind, a job is not told of its last attempt, nor that it has not started" {
    # Its first restart has the count that it inherited.
    requeued=$(SLURM_RESTART_COUNT=1 submit -w n1 --mem 100 --requeue --open-mode append --energy-report --wrap \
        'echo started; [ -e again ] || sleep 300; exit 7')
    held=$(submit -w n1 --mem 100 --hold --energy-report --wrap 'exit 7')
    eventually has "$requeued.out" started
    eventually job_has "$held" '.job.state == "PENDING"'
    restart_hub_with 'slurm.refresh = "1h"'
    eventually node_is_heard n1
    scontrol requeue "$requeued"
    has_report "$requeued.out"
    eventually job_has "$requeued" '.job.end != null and .missing == []' --attempt 0
    signal_daemon KILL n1
    touch again
    restart_now "$requeued"
    scontrol release "$held"
    for job in "$requeued" "$held"; do eventually grep -q 'no energy report yet' "$job.out"; done
    cluster-ctl start n1
    PATIENCE_SECONDS=150 eventually has "$requeued.out" '^Job .*\(restart 1\).* exit 7'
    PATIENCE_SECONDS=150 eventually has "$held.out" '^Job .* exit 7'
    has "$requeued.out" '^Job ' 2
}

@test "with both agents stopped, jobs run, and appear when the agents go on" {
    signal_daemon STOP n1
    signal_daemon STOP n2
    jobs_run_as_usual
    restore_daemons
    eventually job_has "$job" '.job.outcome == "exit 7" and .energy.joules != null and .energy.coverage != null and (.cpu.seconds | near(1; 0.2))'
}

@test "an agent that stops answering in mid-job is named" {
    job=$(submit -N2 --energy-report --wrap 'until [ -e stopped ]; do sleep 0.2; done')
    eventually job_has "$job" '.job.elapsed_seconds > 2 and .missing == []'
    eventually each_node_has_sent "$job"
    signal_daemon STOP n2
    touch stopped
    has_report "$job.out"
    has "$job.out" '^Missing  n2 did not answer'
}

@test "with the hub stopped, jobs run and report what their own node knows" {
    signal_daemon STOP hub
    jobs_run_as_usual
    has_report "$job.out"
    has "$job.out" '^Missing  n2 could not be asked'
}

@test "a report file that a slow hub left incomplete is finished after the job" {
    signal_daemon STOP hub
    job=$(submit -N2 --energy-report=json --wrap 'srun true')
    eventually left_queue "$job"
    eventually test -e "sjoule-$job.json"
    holds '.missing[0].node == "n2"' <"sjoule-$job.json"
    signal_daemon CONT hub
    is_whole() { holds '.missing == [] and .job.nodes == ["n1", "n2"]' <"sjoule-$job.json"; }
    eventually is_whole
}

@test "the jobs that a dead hub missed appear when it returns, once each" {
    signal_daemon KILL hub
    jobs_run_as_usual
    has_report "$job.out"
    has "$job.out" '^Missing  n2 could not be asked'
    second=$(submit -w n2 --wrap './workload cpu 1')
    eventually left_queue "$second"

    # Each batch is delivered twice, and by an agent other than the one that made it.
    has_ended_on_n2() { cluster-ctl on n2 sjoule report "$second" --format json | holds '.job.end != null'; }
    eventually has_ended_on_n2
    signal_daemon TERM n2
    cp -a n2/spool spool-copy
    restore_daemons
    eventually spool_is_empty
    signal_daemon TERM n2
    sjoule nodes --format json | jq '.[1].jobs_joules' >jobs-joules
    cp -a spool-copy/. n2/spool/
    cluster-ctl start n2
    eventually spool_is_empty

    eventually job_has "$job" '.job.state == "FAILED" and .missing == [] and .energy.coverage != null and (.cpu.seconds | near(1; 0.2))'
    eventually job_has "$second" '.job.state == "COMPLETED" and (.cpu.seconds | near(1; 0.05))'
    sjoule nodes --format json | holds '$before > 0 and .[1].jobs_joules == $before' --argjson before "$(<jobs-joules)"
    [[ $(as sjoule sqlite3 -readonly hub/sjoule.db "SELECT count(*) FROM node_usage WHERE raw_id IN ($job, $second)") == 3 ]]
}

@test "a job that Slurm's controller has forgotten gets its state from accounting" {
    signal_daemon KILL hub
    echo MinJobAge=2 >>/etc/slurm/slurm.conf
    scontrol reconfigure
    job=$(submit --wrap 'exit 2')
    forgotten() { may_exit 1 scontrol show job "$job" 2>&1 | mentions 'Invalid job id'; }
    PATIENCE_SECONDS=180 eventually forgotten
    restore_daemons
    eventually job_has "$job" '.job.state == "FAILED" and .job.account == "chem" and .job.name == "wrap"'
}

@test "an agent that is restarted under a job goes on with it" {
    job=$(submit -w n1 --wrap './workload cpu 1; until [ -e restarted ]; do sleep 0.2; done; srun ./workload cpu 1')
    eventually job_has "$job" '.cpu.seconds >= 1'
    signal_daemon TERM n1
    restore_daemons
    touch restarted
    finish "$job"
    holds '.job.state == "COMPLETED" and .missing == [] and .energy.coverage > 0.95 and .cpu.seconds >= 2 and .cpu.seconds < 2.5' <"$job.json"
}

@test "an agent that has lost its checkpoint owns up to the gap" {
    job=$(submit -w n1 --wrap './workload cpu 1; until [ -e forgot ]; do sleep 0.2; done; srun ./workload cpu 1')
    eventually job_has "$job" '.cpu.seconds >= 1'
    signal_daemon TERM n1
    cluster-ctl on n1 truncate --size 30 /run/sjoule/checkpoint
    restore_daemons
    touch forgot
    finish "$job"
    holds '.job.state == "COMPLETED" and .missing[0].node == "n1" and .cpu.seconds >= 2 and .cpu.seconds < 2.5' <"$job.json"
}

@test "with the command line missing, a job still ends well and says whom to ask" {
    mv "$(command -v sjoule)" sjoule.away
    job=$(submit --energy-report --wrap true)
    eventually left_queue "$job"
    mv sjoule.away "$(dirname "$(command -v sjouled)")/sjoule"
    has "$job.out" 'cannot run .*sjoule for the energy report'
    eventually slurm_says "$job" 'COMPLETED|0:0'
}

@test "an agent refuses a hub that runs as the wrong user" {
    signal_daemon TERM hub
    install -d -o bob bobs-hub
    printf '[hub]\nuser = "bob"\nstore = "%s/bobs-hub/db"\n' "$PWD" >bob.toml
    sjoule-hub --config bob.toml 2>/dev/null 3>&- &
    echo $! >hub.pid
    eventually grep -q "it runs as uid $(id -u bob)" log/n1-sjouled.log
    signal_daemon TERM hub
}
