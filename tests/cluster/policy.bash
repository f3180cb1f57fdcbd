# shellcheck shell=bash
# For the policy's suites. A GPU is idle at 50 W and busy at 380 W, far enough from 200 W for a reading to be missed.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load cluster

POLICY_FILE=/etc/sjoule/policy.toml

# set_policy MODE GRACE [LINE...]: the rule is named after the test, so that it is known when it is in force.
set_policy() {
    local name=idle-$BATS_TEST_NUMBER
    printf '%s\n' "policy.mode = '$1'" "${@:3}" '[[policy.rule]]' "name = '$name'" 'gpu_watts_below = 200' \
        "window = '${WINDOW:-4s}'" "warmup = '4s'" "grace = '$2'" >"$POLICY_FILE"
    grep -q digest_interval "$POLICY_FILE" || sed -i '1i mail.digest_interval = "1s"' "$POLICY_FILE"
    eventually status_says "$name ($1)"
}

status_says() { sjoule policy status | tr -s '\n ' ' ' | mentions -F "$1"; }

# gpu_job USER NODE [SBATCH_ARGUMENT...]
gpu_job() { as "$1" sbatch --parsable --output=%j.out --nodelist "$2" --gres gpu:1 --mem 100 --wrap 'sleep 600 & wait; sleep 600' "${@:3}"; }

# log_has JOB FILTER
log_has() { sjoule policy log "$1" --format json | holds "$2"; }
did() { log_has "$1" "any(.action == \"$2\")"; }
never_harmed() { log_has "$1" 'all(.action != "cancel" and .action != "signal")' && is_running "$1"; }
is_running() { [[ $(squeue --noheader --jobs "$1" --format %T) == RUNNING ]]; }
has_run_for() { job_has "$1" ".job.elapsed_seconds > $2"; }
elapsed_of() { sjoule report "$1" --format json | jq '.job.elapsed_seconds | ceil'; }
warning_mails() { grep -l '^Subject: .*Warning: ' mail/* | wc -l; }
mail_text() { cat mail/* | tr '\n' ' '; }
was_told() { [[ $(mail_text) == *"$1"* ]]; }

# cancelled_after JOB SECONDS: its last warning came at least that long before.
cancelled_after() {
    eventually did "$1" cancel
    eventually slurm_state_is "$1" CANCELLED
    log_has "$1" "map(select(.action != \"signal\"))[-2:] | map(.action) == [\"warn\", \"cancel\"] and (map(.time | fromdate) | .[1] - .[0] >= $2)"
}

slurm_state_is() { [[ $(sacct -nXP -j "$1" -o State | tail -n 1) == "$2"* ]]; }

no_case_is_open() { [[ $(sqlite3 -cmd '.timeout 20000' hub/sjoule.db 'SELECT count(*) FROM policy_cases') == 0 ]]; }

teardown() {
    for daemon in hub n1 n2; do kill -CONT "$(pid_of "$daemon")" 2>/dev/null || cluster-ctl start "$daemon"; done
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || { sjoule policy status && sjoule policy log && tail log/hub.log; } || true
    scancel --partition main
    touch stop-working
    for gpu in n{1,2}/gpu{0,1}; do echo 50 >"$gpu.watts"; done
    eventually queue_is_empty
    # A letter about a job that was cancelled must not arrive in the next test.
    eventually no_case_is_open
    rm -f "$POLICY_FILE" mail/*
    eventually sjoule policy resume
}
