#!/usr/bin/env bats
# What must never lead the policy to cancel a job.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load policy

@test "while mail fails nothing is cancelled, and the grace starts when it works" {
    set_policy enforce 3s 'mail.sendmail = "/bin/false"'
    job=$(gpu_job alice n1)
    eventually status_says 'cannot mail alice'
    elapsed=$(elapsed_of "$job")
    eventually has_run_for "$job" $((elapsed + 7))
    log_has "$job" '. == []'
    sed -i /sendmail/d "$POLICY_FILE"
    cancelled_after "$job" 3
}

@test "a hub that is killed, and whose clock then jumps a day, neither repeats the warning nor shortens the grace" {
    set_policy enforce 20s
    job=$(gpu_job alice n1)
    eventually did "$job" warn
    warned=$(stat -c %Y mail/* | sort -n | tail -n 1)
    signal_daemon KILL hub
    echo +1h >clock.txt
    LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketimeMT.so.1) FAKETIME_TIMESTAMP_FILE=$PWD/clock.txt FAKETIME_CACHE_DURATION=1 \
        FAKETIME_DONT_FAKE_MONOTONIC=1 cluster-ctl start hub
    eventually status_says "$job alice"
    echo +1d >next.txt
    mv next.txt clock.txt
    eventually slurm_state_is "$job" CANCELLED
    (($(SLURM_TIME_FORMAT=%s sacct -nXP -j "$job" -o End) - warned >= 20))
    log_has "$job" '(.[-1].time | fromdate) > now + 80000 and ([.[] | select(.action == "warn")] | length) == 1 + ([.[] | select(.action == "clear")] | length)'
    log_has "$job" 'every(.outcome | test("rule has changed") | not)'
    [[ $(warning_mails) == $(sjoule policy log "$job" --format json | jq 'map(select(.action == "warn")) | length') ]]
    signal_daemon TERM hub
    sqlite3 hub/sjoule.db 'DELETE FROM policy_contacts'
}

@test "a silent node or a suspension holds the grace" {
    set_policy enforce 8s
    quiet=$(gpu_job alice n1,n2 --nodes 2)
    eventually did "$quiet" warn
    signal_daemon STOP n2
    suspended=$(gpu_job bob n1)
    eventually did "$suspended" warn
    scontrol suspend "$suspended"
    eventually job_has "$suspended" '.job.suspended_seconds > 12'
    never_harmed "$quiet"
    log_has "$suspended" 'every(.action != "cancel")'
    signal_daemon CONT n2
    scontrol resume "$suspended"
    cancelled_after "$suspended" 8
    log_has "$suspended" 'map(.time | fromdate) | .[-1] - .[0] >= 19'
    cancelled_after "$quiet" 8
}

@test "a job that was given a tenth of a GPU by MPS is not judged by the whole GPU's power" {
    set_policy enforce 2s
    job=$(gpu_job bob n2 --gres mps:10)
    eventually job_has "$job" '(.gpus[0].mean_watts | numbers) < 200'
    cancelled_after "$(gpu_job alice n1)" 2
    log_has "$job" '. == []'
    is_running "$job"
}

@test "a requeued job gets its own warm-up, warning and grace" {
    set_policy enforce 8s
    job=$(gpu_job alice n1)
    eventually did "$job" warn
    scontrol requeue "$job"
    restart_now "$job"
    cancelled_after "$job" 8
    log_has "$job" '.[0].submit != .[-1].submit and .[-2].submit == .[-1].submit'
    job_has "$job" '.job.attempt == 1 and .job.elapsed_seconds > 12'
    job_has "$job" '.policy | every(.action == "warn")' --attempt 0
}

@test "one user's array does not trip the limit; a second user does, and the admins are told" {
    sqlite3 -cmd '.timeout 20000' hub/sjoule.db 'DELETE FROM policy_contacts'
    set_policy enforce 2s 'policy.max_users_per_hour = 1' 'mail.admins = ["ops@example.invalid"]'
    array=$(gpu_job alice n1 --array 1-2)
    cancelled_after "${array}_1" 2
    cancelled_after "${array}_2" 2
    job=$(gpu_job bob n2)
    eventually did "$job" would_cancel
    eventually grep -rq '^To: ops@example.invalid' mail
    signal_daemon TERM hub
    cluster-ctl start hub
    eventually status_says 'it is paused'
    never_harmed "$job"
    [[ $(grep -l '^To: ops' mail/* | wc -l) == 1 ]]
    sjoule policy resume
    cancelled_after "$job" 2
}

@test "without the right to cancel, the log and the report say that it failed" {
    sacctmgr -i modify user sjoule set adminlevel=none
    set_policy enforce 3s
    job=$(gpu_job alice n1)
    eventually job_has "$job" '.policy | any(.action == "failed")'
    eventually status_says "idle-$BATS_TEST_NUMBER warned"
    is_running "$job"
    sacctmgr -i modify user sjoule set adminlevel=operator
    eventually slurm_state_is "$job" CANCELLED
}
