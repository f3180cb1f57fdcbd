#!/usr/bin/env bats
# Each kind of death on real Slurm, while a simulated GPU is lowered.
load saving

is_stored_as_permitted() { sjoule jobs "$job" --format json | holds '.[0].saving.limit_extension_seconds == 120'; }

lower() {
    job=$(hold_gpu --energy-save=10% --energy-report)
    eventually is_lowered n1
    eventually is_stored_as_permitted
}

# A node takes no other job until its epilog is over, so this must hold as soon as the job has left the queue.
nothing_is_left_after() {
    "$@"
    eventually queue_is_empty
    is_at_full_speed
    has_no_journal
}

@test "the job is cancelled, or killed" {
    lower
    nothing_is_left_after scancel "$job"
    lower
    nothing_is_left_after scancel --full --signal KILL "$job"
}

@test "the agent is stopped" {
    lower
    signal_daemon TERM n1
    is_at_full_speed
}

@test "the agent is killed, and the service's stop command restores" {
    lower
    signal_daemon KILL n1
    is_lowered n1
    cluster-ctl on n1 sjouled --restore
    is_at_full_speed
}

@test "the agent is killed, and its successor restores and goes on" {
    lower
    signal_daemon KILL n1
    signal_daemon STOP hub
    cluster-ctl start n1
    is_at_full_speed
    signal_daemon CONT hub
    eventually is_lowered n1
    limit_is "$job" 12:00
    nothing_is_left_after scancel "$job"
}

@test "the agent is killed or hangs, and the job's epilog restores" {
    for signal in KILL STOP; do
        lower
        signal_daemon $signal n1
        nothing_is_left_after scancel "$job"
        eventually has "$job.out" '^Slowdown at most 10%'
        restore_daemons
        [[ $signal == STOP ]] || eventually job_has "$job" '.saving.slowdown_bound == 0.1'
        is_at_full_speed
    done
}

@test "the hub is killed, and its successor does not extend the limit again" {
    lower
    signal_daemon KILL hub
    eventually is_at_full_speed
    cluster-ctl start hub
    eventually is_lowered n1
    limit_is "$job" 12:00
}

@test "the hub hangs, and the permit lapses" {
    lower
    signal_daemon STOP hub
    eventually is_at_full_speed
}

@test "all three are killed at once" {
    lower
    signal_daemon KILL hub
    signal_daemon KILL n1
    nothing_is_left_after scancel --full --signal KILL "$job"
}

@test "a hub that is no operator slows no job that has a time limit" {
    sacctmgr -i modify user sjoule set AdminLevel=None
    job=$(hold_gpu --energy-save)
    eventually is_held_back "$job" save-time-limit
    is_at_full_speed
    eventually doctor_on n1 '.check == "saving" and (.remedy // "" | test("Operator"))'
}
