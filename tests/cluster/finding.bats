#!/usr/bin/env bats
# Finding things in the portal, in Chromium. The history is a made-up dump, and one job is requeued by Slurm itself.
# shellcheck disable=SC2016 # The job's shell expands its script.
load views

# record ID NAME USER ACCOUNT STATE START [SECONDS [KWH]]: a job that held one whole node of 128 cores and 4 GPUs.
record() {
    local start seconds=${7:-3600}
    start=$(date -d "$6" +%s)
    printf '%s|%s|%s|%s|%s|%s|%s|%s|128|old%s|cpu=128,mem=256G,gres/gpu=4|%s|%s|%s\n' "${@:1:5}" "$start" "$start" \
        $((start + seconds)) "${1//[^0-9]/}" $((${8:-1} * 3600000)) "$((seconds * 100 / 60)):00" "$seconds"
    printf '%s.batch|batch|||%s|%s|%s|%s|128|old%s|cpu=128,mem=256G,gres/gpu=4||%s|%s|mem=100G,gres/gpuutil=250\n' "$1" "$5" \
        "$start" "$start" $((start + seconds)) "${1//[^0-9]/}" "$((seconds * 100 / 60)):00" "$seconds"
}

history_of_jobs() {
    local month task
    month=$(date +%Y-%m-01)
    echo 'JobID|JobName|User|Account|State|Submit|Start|End|AllocCPUS|NodeList|AllocTRES|ConsumedEnergyRaw|TotalCPU|ElapsedRaw|TRESUsageInMax'
    {
        record 9001 Train-ResNet alice chem COMPLETED '3 days ago'
        record 9002 ancient-run alice chem COMPLETED '2020-03-15 12:00'
        record 9003 april-run alice chem COMPLETED '2020-04-01 12:00'
        record 9004 of-last-month alice chem COMPLETED "$month 12:00 UTC 15 days ago"
        record 9005 of-this-month alice chem COMPLETED "$month" 1 0
        record 9006 "$(printf 'W%.0s' {1..60})" alice chem COMPLETED '8 days ago' 432000 1234
        record 9007 77001 alice chem COMPLETED '4 days ago'
        record 9008 no-boot alice chem BOOT_FAIL '4 days ago'
        record 9009 too-late alice chem DEADLINE '4 days ago'
        record 9010 flaky alice chem FAILED '2021-05-01 10:00' 3600 3
        record 9010 flaky alice chem COMPLETED '2021-05-01 11:02' 3600 2
        record 9011 bobs-own bob phys COMPLETED '5 days ago'
        record 9012 "$(printf 'W%.0s' {1..60})" a_colleague_with_a_very_long_login "$(printf 'w%.0s' {1..40})" OUT_OF_MEMORY '5 days ago'
        for task in {1..57}; do record "9100_$task" sweep alice chem COMPLETED '6 days ago'; done
        for task in 58 59; do record "9100_$task" sweep alice chem FAILED '6 days ago'; done
        record 9100_60 sweep alice chem TIMEOUT '6 days ago'
        # The widest rows: a long id, and an array whose ratios are known for only some of its tasks.
        record '12345678_[1000-2000%20]' wide alice chem CANCELLED '7 days ago' 0 0 | sed -n 1p
        record 12345679_1 partly-known alice chem COMPLETED '7 days ago' 43000
        record 12345679_2 partly-known alice chem COMPLETED '7 days ago' 43000 | sed -n 1p | cut -d '|' -f 1-12 | sed 's/$/||43000/'
        for task in {9201..9208}; do record "$task" crashes bob phys FAILED '2022-06-01 12:00'; done
    } | sed '/[.]batch/!s/$/|/'
}

@test "in Chromium: search, periods, attempts, arrays, advice, the layout, and no dead ends" {
    sacctmgr -i add coordinator account=chem names=bob
    restart_hub_with 'hub.readers = ["nobody"]'
    requeued=$(submit --job-name comes-back --wrap '[ -n "$SLURM_RESTART_COUNT" ] || { echo started; sleep 300; }')
    eventually has "$requeued.out" started
    eventually job_has "$requeued" '.job.state == "RUNNING"'
    scontrol requeue "$requeued"
    history_of_jobs >history.txt
    sjoule import history.txt
    restart_now "$requeued"
    eventually job_has "$requeued" '.job.attempt == 1 and .job.state == "COMPLETED"'
    array=$(submit --job-name pair --array 1-2 --wrap true)
    finish "${array}_1"
    waiting=$(submit --job-name held --hold --array 1-5 --wrap true)
    is_listed() { sjoule jobs "$1" --format json | holds 'length > 0'; }
    eventually is_listed "$waiting"
    eventually as bob sjoule report 9001
    REQUEUED=$requeued TASK=${array}_1 RAW_ID=$(jq .job.raw_id "${array}_1.json") WAITING=$waiting \
        node --test-reporter=spec "$BATS_TEST_DIRNAME/../browser/finding.js" 3>&-
}
