#!/usr/bin/env bats
# What the portal says of the present, and its sign-in and error pages, in Chromium.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load views

setup_file() {
    setup
    start_busy_job
}

in_chromium() { JOB=$(<busy.id) JOB_NAME=$HOSTILE_NAME node --test-reporter=spec "$BATS_TEST_DIRNAME/../browser/$1" 3>&-; }

@test "in Chromium: a shared link outlasts signing in, errors show a way on, and the skip link keeps the zoom" {
    in_chromium sign_in.js
}

@test "another user's reading is refused, just as an unknown job's is" {
    sign_in bob
    [[ $(status_of -b bob.jar "http://127.0.0.1:6842/now/jobs/$(<busy.id)") == 404 ]]
    sed "s/job $(<busy.id) /job 99999 /" reply.txt >refused.txt
    [[ $(status_of -b bob.jar http://127.0.0.1:6842/now/jobs/99999) == 404 ]]
    cmp refused.txt reply.txt
    [[ $(status_of -b bob.jar http://127.0.0.1:6842/now/jobs) == 200 ]]
    has reply.txt 'None of your jobs is running'
}

@test "an array's task has a reading by either of its ids, until it is requeued" {
    array=$(submit --array 3-4%1 --mem 50 --wrap 'sleep 600')
    sign_in alice
    reads() { [[ $(status_of -b alice.jar "http://127.0.0.1:6842/now/jobs/$1?attempt=0") == 200 ]] && has reply.txt "$2"; }
    eventually reads "${array}_3" 'Read at <time>'
    reads "$(squeue --noheader --jobs "${array}_3" --format %A)" 'Read at <time>'
    # Of a run that the hub never saw in the queue, it cannot tell why it ended.
    hub_saw_it_run() { sjoule report "${array}_3" --format json | holds '.job.submit != null and .job.state == "RUNNING" and .job.attempt == 0'; }
    eventually hub_saw_it_run
    scontrol requeuehold "${array}_3"
    eventually reads "${array}_3" 'data-last="This attempt has ended, and the job was requeued'
    scancel "$array"
    eventually left_queue "$array"
}

# Three of the job's four GPUs have drawn 300 W for over 12 s.
@test "GPUs that have fallen idle read 50 W now, beside their higher mean" {
    for gpu in n1/gpu0 n1/gpu1 n2/gpu0; do echo 50 >"$gpu.watts"; done
    is_idle_now() {
        sjoule policy status --format json | holds '.[0] | (.gpu_watts_now | near(50; 0.04)) and .gpu_utilization_now == 0 and
            .gpu_mean_watts > 70 and (.read_at | fromdate) > now - 10'
    }
    eventually is_idle_now
    sjoule policy status | tr -s '\n ' ' ' | mentions -E 'elapsed now mean .* (4[89]|5[0-2]) W [0-9]+ W .*Now is the power per GPU'
}

@test "in Chromium: the figures of now are refreshed, and say when they are not" {
    in_chromium now.js
}
