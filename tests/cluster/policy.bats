#!/usr/bin/env bats
# The policy as users and staff meet it, on real jobs and simulated GPUs.
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load policy

@test "in enforce an idle job is warned and cancelled, a busy one beside it finishes, and the replay agrees" {
    set_policy enforce 5s 'mail.contact = "help@example.invalid"'
    draw n1 gpu0 380
    busy=$(gpu_job bob n1 --wrap 'until [ -e enough ]; do sleep 0.3; done')
    eventually is_running "$busy"
    idle=$(gpu_job alice n1 --energy-report --job-name $'$(touch owned)`touch owned`\nBcc: x@example.invalid')
    cancelled_after "$idle" 5
    touch enough
    eventually slurm_state_is "$busy" COMPLETED
    log_has "$busy" '. == []'
    log_has "$idle" 'every(.action == "clear" or (.measured | near(50; 0.3)) and .threshold == 200 and .user == "alice")'

    for words in 'To: alice@example.invalid' "Job $idle " 'Its power per GPU was' 'The threshold is 200 W' 'will be cancelled at about 20' scancel help@example.invalid; do
        [[ $(mail_text) == *"$words"* ]]
    done
    eventually was_told "has cancelled job $idle for poor use"
    run -1 grep -r '^Bcc\|bob' mail
    prints_nothing find . -ignore_readdir_race -name owned
    has_report "$idle.out"
    [[ $(tr -s '\n ' ' ' <"$idle.out") == *"Policy Its power per GPU was"*"cancelled it"* ]]
    as alice sjoule jobs "$idle" --format json | holds '.[0].policy | map(.action) == ["cancel"]'

    # A missed reading withdraws a warning, and the hub then takes a round or two longer than the replay to give the next.
    decisions='map({job, rule, action}) | if any(.action == "clear") then .[-2:] else . end'
    sjoule policy log --format json | jq "$decisions" >live.json
    sjoule policy replay --rules "$POLICY_FILE" --since 1h --format json | holds "($decisions) == \$live[0]" --slurpfile live live.json
}

@test "a job that resumes with checkpoints is spared while its average is still low, and is cancelled once it stops" {
    # Its average needs over half a minute of this work to reach 200 W, and the grace ends long before.
    WINDOW=30s set_policy enforce 8s
    job=$(gpu_job alice n1)
    eventually did "$job" warn
    rm -f stop-working
    until [[ -e stop-working ]]; do
        draw n1 gpu0 280 && sleep 8 && draw n1 gpu0 50 && sleep 2
    done 3>&- &
    worker=$!
    elapsed=$(elapsed_of "$job")
    eventually has_run_for "$job" $((elapsed + 22))
    touch stop-working
    never_harmed "$job"
    wait "$worker"
    cancelled_after "$job" 8
}

@test "noop warns, observe only records, neither cancels, and a recovery is a false alarm in the replay" {
    set_policy observe 3s
    job=$(gpu_job alice n1)
    eventually did "$job" would_cancel
    prints_nothing ls mail
    as alice sjoule policy log "$job" --format json | holds '. == []'
    job_has "$job" '.policy == []'

    set_policy noop 3s
    eventually log_has "$job" 'any(.action == "would_cancel" and .mode == "noop")'
    [[ $(mail_text) == *'would have been cancelled at about'* ]]
    jobload_warns() { as alice jobload -j "$job" | mentions '^Policy '; }
    eventually jobload_warns
    as bob sjoule policy log --format json | holds '. == []'
    draw n1 gpu0 380
    eventually log_has "$job" '.[-1] | .action == "clear" and .mode == "noop"'
    eventually job_has "$job" '.policy == []'
    never_harmed "$job"

    replay_has() { sjoule policy replay --since 1h --format json "${@:2}" | holds "$1"; }
    eventually replay_has "any(.job == \"$job\" and .later_busy == true and .freed_kwh > 0)"
    replay_has 'map(.threshold) == [20, 200] and .[0].jobs_warned == 0 and .[1].cancelled_later_busy >= 1' --thresholds 20:200:180
    sjoule policy replay --since 1h | mentions '^alice '
}

@test "only an array's idle task is cancelled, after its signal, with the reason added to AdminComment" {
    sacctmgr -i modify user sjoule set adminlevel=admin
    node "$BATS_TEST_DIRNAME/../support/webhook.js" 8099 3>&- &
    webhook=$!
    eventually curl -sf --noproxy '*' -d '{}' http://127.0.0.1:8099/
    draw n1 gpu0 380
    array=$(gpu_job alice n1 --array 1-2 --output %A_%a.out --wrap 'trap "echo checkpoint" USR1; while :; do sleep 0.3; done')
    eventually is_running "${array}_2"
    eventually job_has "${array}_2" '.job.raw_id == '"$array"' and .gpus[0].index == 1'
    scontrol update "JobId=${array}_2" AdminComment=theirs
    set_policy enforce 3s 'policy.signal = "USR1"' 'policy.signal_wait = "2s"' 'policy.admin_comment = true' 'mail.webhook = "http://127.0.0.1:8099/"'
    cancelled_after "${array}_2" 5
    grep -q checkpoint "${array}_2.out"
    never_harmed "${array}_1"
    run -1 grep -q checkpoint "${array}_1.out"
    scontrol show job "${array}_2" | mentions "AdminComment=theirs sjoule policy idle-$BATS_TEST_NUMBER: Its power"
    has_posted() { jq -s '[.[].records[]?.action] | unique - ["clear"]' webhook.jsonl | holds '. == ["cancel", "signal", "warn"]'; }
    eventually has_posted
    kill "$webhook"
    sacctmgr -i modify user sjoule set adminlevel=operator
}

@test "staff rank, notify and exempt jobs, and users cannot" {
    draw n2 gpu0 380
    busy=$(gpu_job bob n2)
    idle=$(gpu_job alice n1)
    eventually has_run_for "$idle" 4
    ranks() { sjoule policy status --format json | holds "map(.job) == [\"$idle\", \"$busy\"] and .[0].wasted_gpu_hours > 0 and $1"; }
    eventually ranks true
    for call in status replay pause "exempt $idle --for 1h" "notify $busy"; do
        read -ra words <<<"$call"
        run -1 as alice sjoule policy "${words[@]}"
        [[ $output == *hub.admins* ]]
    done
    sjoule policy notify "$idle" -m 'Please have a look.'
    [[ $(mail_text) == *'To: alice@'*'Please have a look.'* ]]
    run -1 sjoule policy notify 9999
    run -2 sjoule policy exempt "$idle" --for 4

    sjoule policy exempt "$idle" --for 1h -m 'debugging with us'
    set_policy enforce 2s
    elapsed=$(elapsed_of "$idle")
    eventually has_run_for "$idle" $((elapsed + 8))
    ranks '.[0].standing == "exempt"'
    never_harmed "$idle"
    curl -s --noproxy '*' -L -c root.jar "$(sjoule web)" -o /dev/null
    curl -s --noproxy '*' -b root.jar http://127.0.0.1:6842/policy | mentions 'debugging with us'
    [[ $(curl -s --noproxy '*' -b root.jar -d x -o /dev/null -w '%{http_code}' http://127.0.0.1:6842/api/v1/policy/pause) == 405 ]]
    sjoule policy exempt "$idle" --for 0s
    cancelled_after "$idle" 2
}

@test "an interactive job has its time, and a name buys none" {
    set_policy enforce 2s
    as bob srun --nodelist n2 --gres gpu:1 --mem 100 --job-name shell sleep 600 &>/dev/null 3>&- &
    is_started() { [[ -n $(squeue --noheader --name shell --states RUNNING) ]]; }
    eventually is_started
    cancelled_after "$(gpu_job alice n1 --job-name interactive)" 2
    never_harmed "$(squeue --noheader --name shell --format %A)"
}

@test "a second job waits for the digest, and a bad file leaves the rules in force" {
    set_policy noop 2s 'mail.digest_interval = "1h"'
    sqlite3 -cmd '.timeout 20000' hub/sjoule.db 'DELETE FROM policy_contacts'
    first=$(gpu_job bob n1)
    eventually did "$first" warn
    sjoule-hub --check
    chmod 600 "$POLICY_FILE"
    run -1 sjoule-hub --check
    [[ $output == *policy.toml*'Permission denied'* ]]
    chmod 644 "$POLICY_FILE"
    sed -i 's/gpu_watts_below/gpu_wats_below/' "$POLICY_FILE"
    eventually status_says 'Did you mean policy.rule.gpu_watts_below?'
    run -1 sjoule-hub --check
    echo "grace = '1s" >>"$POLICY_FILE"
    eventually status_says 'not valid TOML'
    second=$(gpu_job bob n2)
    eventually did "$(gpu_job alice n2)" would_cancel
    log_has "$second" '. == []'
    [[ $(grep -l '^To: bob' mail/* | wc -l) == 1 ]]
}

@test "the weekly advice goes once to those who have any" {
    for _ in 1 2 3 4 5 6; do submit --mem 100 --job-name broken --wrap 'exit 3'; done
    has_advice() { as alice sjoule advise --format json | holds 'any(.level != "fine")'; }
    eventually has_advice
    set_policy observe 1h 'mail.weekly_advice = true'
    eventually grep -rq 'Subject: .*Advice on your jobs' mail
    signal_daemon TERM hub
    cluster-ctl start hub
    eventually node_is_heard n1
    [[ $(grep -l '^To: alice' mail/* | wc -l) == 1 ]]
}
