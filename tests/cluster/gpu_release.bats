#!/usr/bin/env bats
# Whether the agent holds the simulated GPUs open, as a site's Prolog, Epilog and health check see it from outside.
# shellcheck disable=SC2016 # Single quotes hold jq's and scripts' variables.
load gpus

setup_file() {
    setup
    add_site_scripts
    restart_slurm
    # So that an Epilog which was not made to wait would find them held.
    echo 700 >n1/sysroot/gpus/shutdown_ms
    draw n1 gpu0 120
    draw n1 gpu1 300
}

teardown() { rm -f linger; }

holds_none() { ! ./holds-gpus; }

@test "the agent holds no GPU on an empty node or beside a job that has none, also when it looks for new meters" {
    eventually holds_none
    hold cpu
    holds_none
    let_go cpu
    draw n1 rest 100
    until doctor_on n1 '.check == "baseline" and (.detail | startswith("cray-node"))' 2>/dev/null; do
        holds_none
        ((SECONDS < 120))
    done
    holds_none
}

@test "a job's Prolog and Epilog find the GPUs free, and the job has all its figures" {
    FIRST='sleep 3' hold a --gres gpu:2
    ./holds-gpus
    let_go a
    saw_only free prolog a
    saw_only free epilog a
    holds_none
    holds_in a.json '.job.elapsed_seconds as $t | .energy | (.gpu_joules | near(420 * $t; 0.05)) and .coverage == 1'
}

@test "an Epilog finds them free while a job runs on the other GPU, and that job loses no energy" {
    hold a --gres gpu:1
    hold b --gres gpu:1
    touch linger a.go
    eventually has_looked a 20
    rm linger
    let_go a
    saw_only free epilog a
    eventually ./holds-gpus
    let_go b
    holds_in b.json '.job.elapsed_seconds as $t | .notes == [] and (.energy | (.gpu_joules | near(300 * $t; 0.03)) and .coverage == 1)'
}

@test "a driver that is loaded after the agent is taken up by the first job that needs it" {
    echo 9 >n1/sysroot/gpus/init
    signal_daemon TERM n1
    cluster-ctl start n1
    has log/n1-sjouled.log 'the driver is not loaded'
    rm n1/sysroot/gpus/init
    hold a --gres gpu:2
    eventually job_has "$(<a.id)" '(.energy.gpu_joules | numbers) > 1500'
    let_go a
    saw_only free epilog a
    holds_in a.json '(.gpus | map(.mean_watts) | sort | (.[0] | near(120; 0.1)) and (.[1] | near(300; 0.1)))
        and all(.notes[]; startswith("GPU energy is") | not)'
}

@test "the books of both nodes close, and only the one with no node meter has to estimate its idle GPUs" {
    since=$(date -u +%FT%TZ)
    books() { sjoule nodes "${@:2}" --format json | holds "$1"; }
    eventually books 'length == 2 and every(.covered_seconds >= 20)' --since "$since"
    # The seconds are rounded, which can change a mean over 20 s by 2.5%.
    books 'map([.node, .quality]) == [["n1", "measured"], ["n2", "estimated"]]
        and (.[0] | .meter_joules / .covered_seconds | near(570; 0.05)) and (.[1] | .gpu_joules / .covered_seconds | near(100; 0.026))' --since "$since"
    books 'every(.jobs_joules + .idle_joules + .system_joules == .meter_joules)'
    as alice sjoule jobs --format json >jobs.json
    sjoule nodes --format json | holds '(.[0].jobs_joules - ($jobs[0] | map(.energy.joules) | add) | fabs) <= 5' --slurpfile jobs jobs.json
    no_node_is_drained
}

# Slurm 22.05 can skip the prolog of a requeued job. Here the plugin is left out until the site's Prolog runs.
@test "an attempt whose prolog no agent saw has a report of its own, which says that its GPU is left out" {
    job=$(submit -w n1 --gres gpu:1 --mem 100 --requeue --wrap \
        'echo started; [ -n "$SLURM_RESTART_COUNT" ] || sleep 300; sleep 1; exit 7')
    eventually has "$job.out" started
    # The agent then keeps both attempts, and has to tell them apart by itself.
    signal_daemon TERM hub
    scontrol requeue "$job"
    is_pending() { [[ $(squeue --noheader --jobs "$job" --format %T) == PENDING ]]; }
    eventually is_pending
    cp /etc/slurm/plugstack.conf .
    : >/etc/slurm/plugstack.conf
    rm "prolog_slurmd.$job"
    touch linger
    restart_now "$job"
    eventually test -e "prolog_slurmd.$job"
    cp plugstack.conf /etc/slurm/
    rm linger
    eventually left_queue "$job"
    eventually cluster-ctl on n1 sjoule report "$job" --format json --output agents.json
    holds_in agents.json '.job.attempt == 1 and .job.outcome == "exit 7" and .energy.gpu_joules == null and .energy.coverage == 0
        and every(.steps[]; .energy.coverage != 1) and any(.notes[]; startswith("GPU energy is left out"))'
}
