#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load cluster

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail log/hub.log log/n1-sjouled.log; }

start_hub() {
    cluster-ctl start hub 3>&-
    eventually sjoule nodes
}

# says_still FILE: the JSON on standard input has every figure that the file has. Later releases may add to it, and reword.
says_still() {
    holds '. as $now | $kept[0] | del(.. | .advice?, .notes?) | [paths(scalars) as $at | getpath($at) == ($now | getpath($at))]
           | length > 20 and all' --slurpfile kept "$1"
}

spooled_job_is_whole() { sjoule report 3 --format json | says_still spooled.json; }

# First, while Slurm has no jobs with the fixtures' ids.
@test "the store and spool of every format open whole" {
    for fixture in "$BATS_TEST_DIRNAME"/../fixtures/[0-9]*/; do
        signal_daemon TERM n1
        signal_daemon TERM hub
        rm -f hub/* n1/spool/*
        zcat "$fixture/sjoule.db.gz" | as sjoule tee hub/sjoule.db >/dev/null
        start_hub
        for job in 1 2; do
            sjoule report "$job" --format json | says_still "$fixture/job-$job.json"
            zcat "$fixture/series-$job.csv.gz" >kept.csv
            sjoule report "$job" --series --format csv | diff kept.csv -
        done
        sjoule usage --by account --since 2020-01-01 --until 2040-01-01 --format json | says_still "$fixture/usage.json"
        cp "$fixture"/spool/* n1/spool/
        cluster-ctl start n1 3>&-
        jq '{energy, cpu: {seconds: .cpu.seconds}, steps}' "$fixture/spooled.json" >spooled.json
        eventually spooled_job_is_whole
    done
    signal_daemon TERM hub
    rm hub/*
    start_hub
}

@test "a backup of a running hub is restored, with the policy paused and the later store kept" {
    before=$(submit --wrap './workload cpu 1')
    finish "$before"
    running=$(submit --nodelist n1 --wrap './workload cpu 1; until [ -e restored ]; do sleep 0.2; done')
    eventually job_has "$running" '.cpu.seconds >= 1'
    install -d -m 700 roots
    sjoule-hub backup roots/copy.db
    [[ $(ls roots) == copy.db ]]
    run -1 as alice sjoule-hub backup alices.db
    [[ $output == *"Run this as root or hub.user"* ]]
    run -1 sjoule-hub restore roots/copy.db
    [[ $output == *"Stop the hub first"* ]]

    signal_daemon KILL hub
    sjoule-hub restore roots/copy.db
    start_hub
    sjoule report "$before" --format json | says_still "$before.json"
    sjoule policy log --format json | holds 'any(.action == "pause")'
    as sjoule sqlite3 hub/sjoule.db.replaced-*[0-9] 'SELECT count(*) FROM node_usage' | holds '. >= 2'
    touch restored
    finish "$running"
    holds '.missing == [] and .cpu.seconds >= 1 and .energy.coverage > 0.9' <"$running.json"
    sjoule policy resume
}

@test "a damaged record is set aside and named, and no damaged copy replaces a good backup or is restored" {
    job=$(submit --nodes 2 --wrap 'srun ./workload cpu 1')
    finish "$job"
    eventually job_has "$job" '.missing == []'
    sjoule-hub backup roots/good.db
    # The checksum is as the docs describe it, and SQLite reads the file all the same.
    [[ $(tail -n 1 roots/good.db) == "sjoule backup sha256 $(head -c -87 roots/good.db | sha256sum | cut -c -64)" ]]
    [[ $(sqlite3 -readonly roots/good.db 'PRAGMA integrity_check') == ok ]]
    cp roots/good.db roots/kept.db
    stored() { [[ $(as sjoule sqlite3 -cmd '.timeout 30000' hub/sjoule.db "$1") == "$2" ]]; }
    eventually stored "SELECT sum(ended) FROM node_usage WHERE raw_id = $job" 2
    stored "UPDATE node_usage SET record = x'ff' WHERE raw_id = $job AND node = 'n2'; SELECT changes()" 1

    eventually doctor_on n1 '.status == "problem" and (.detail | contains($job))' --arg job "job $job (totals from n2)"
    has log/hub.log "set aside: job $job .totals from n2"
    job_has "$job" '.missing[0].node == "n2" and (.missing[0].reason | test("damaged")) and (.energy.coverage | numbers) < 0.7'
    later=$(submit --wrap true)
    finish "$later"
    eventually stored "SELECT count(*) FROM job_summaries WHERE job_key IN ($job, $later)" 2

    run -1 sjoule-hub backup roots/good.db
    [[ $output == *"job $job (totals from n2)"*"saved as roots/good.db.damaged"* ]]
    cmp roots/good.db roots/kept.db

    signal_daemon TERM hub
    printf X | dd of=roots/kept.db bs=1 seek=9000 conv=notrunc
    run -1 sjoule-hub restore roots/kept.db
    [[ $output == *"does not match its checksum"*"an earlier backup"* ]]
    sjoule-hub restore roots/good.db
    start_hub
    job_has "$job" '.missing | all(.reason | test("damaged") | not)'
    sjoule policy resume
}

@test "an old job's series are thinned and then dropped, and its totals stay" {
    job=$(submit --wrap 'sleep 8')
    finish "$job"
    points() { sjoule report "$job" --series --format json | holds "map(select(.metric == \"cpu_joules\")) | $1" --slurpfile job "$job.json"; }
    retain() {
        signal_daemon TERM hub
        printf '[retention]\nthin_after = "1s"\nthinned_interval = "5s"\ndrop_after = "%s"\n' "$1" >/etc/sjoule/sjoule.toml.d/short.toml
        start_hub
    }
    points 'length >= 7'
    retain 1h
    eventually points 'length <= 4 and (map(.value) | add - $job[0].energy.cpu_joules | fabs <= 1)'
    job_has "$job" 'any(.notes[]; test("thinned"))'
    jobgraph -j "$job" --format svg
    run -1 sjoule policy replay --since 1d --rules <(printf '[[policy.rule]]\nname = "idle"\ngpu_watts_below = 90\n')
    [[ $output == *"Give --since"* ]]

    retain 2s
    eventually points 'length == 0'
    job_has "$job" "any(.notes[]; test(\"no longer keeps\")) and [.energy, .cpu] == $(jq -c '[.energy, .cpu]' "$job.json")"
    run -1 jobgraph -j "$job" --format svg
    [[ $output == *"no longer keeps"* ]]
}
