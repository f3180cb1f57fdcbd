#!/usr/bin/env bats
# The tests follow one another. The store is the last release's, in which alice already has a job.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load views

portal=http://127.0.0.1:6842
fixture=$BATS_TEST_DIRNAME/../fixtures/2

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail log/hub.log; }

totals() { sjoule usage --by account --since 2020-01-01 --until 2040-01-01 --format json; }
all_jobs() { sjoule jobs --since 2020-01-01 --format json; }
has_jobs_named() { all_jobs | holds 'any(.job.name == $name)' --arg name "$1"; }
in_store() { as sjoule sqlite3 -readonly hub/sjoule.db "$@"; }
store_says() { [[ $(in_store "$1") == "$2" ]]; }
store_names_her() { grep -aE 'alice|planted|md .?"run' hub/sjoule.db* >/dev/null; }
store_is_clean() { [[ -s hub/sjoule.db ]] && ! store_names_her; }
is_accounted() { [[ $(sacct -nP -j "$1.batch" -o State,Eligible) == *COMPLETED* ]]; }

setup_file() {
    setup
    signal_daemon TERM hub
    rm hub/*
    zcat "$fixture/sjoule.db.gz" | as sjoule tee hub/sjoule.db >/dev/null
    echo 'accounting.catch_up = false' >/etc/sjoule/sjoule.toml.d/test.toml
    cluster-ctl start hub 3>&-
    eventually hub_is_up
    for node in n1 n2; do eventually node_is_heard "$node"; done

    submit --nodes 2 --gres gpu:1 --job-name planted-name --energy-tag planted-tag --comment rule_planted \
        --wrap 'sjoule mark planted-phase; srun --job-name planted-step ./workload cpu 2; exit 3' >measured.id
    submit --array 1-2 --job-name nf-planted --wrap true >array.id
    eventually queue_is_empty
    finish "$(<measured.id)"
    holds_in "$(<measured.id).json" '[.job.tag, .phases[1].name, .steps[-1].name] == ["planted-tag", "planted-phase", "planted-step"]'

    # No agent sees these two, so only accounting has their figures.
    signal_daemon TERM n2
    submit --nodelist n2 --job-name planted-unseen --wrap 'srun --job-name planted-step sleep 1' >unseen.id
    as bob sbatch --parsable --nodelist n2 --output=/dev/null --job-name bobs --wrap 'sleep 1' >bobs.id
    for name in unseen bobs; do eventually is_accounted "$(<"$name.id")"; done
    eventually job_has "$(<unseen.id)" '.job.state == "COMPLETED"'
}

@test "only an admin may erase, and a mistyped login or an unended job changes nothing" {
    run -1 as bob sjoule erase alice --yes
    [[ $output == *'only root and the logins in hub.admins'* ]]
    run -1 sjoule erase alcie --yes
    [[ $output == *'no record of alcie'* ]]
    job=$(submit --hold --job-name planted-held --wrap true)
    sjoule erase alice | mentions "cannot be done now: alice has 1 job running or waiting: $job"
    run -1 sjoule erase alice --yes
    [[ $output == *'nothing was erased'*scancel* ]]
    sjoule policy exempt "$job" --for 1h --message planted-message
    scancel "$job"
    eventually job_has "$job" '.job.state == "CANCELLED"'
    store_says 'SELECT count(*) FROM erased_people' 0
}

@test "a person whose login is gone is erased while another's job runs, and the totals stay" {
    sign_in alice
    sacct -aP -o JobID,JobName,User,Account,State,Submit,Start,End,AllocCPUS >dump.txt
    sjoule-hub backup before.db
    grep ^alice: /etc/passwd >alice.passwd
    grep -v ^alice: /etc/passwd >passwd && cat passwd >/etc/passwd
    running=$(as bob sbatch --parsable --nodelist n1 --output=/dev/null --wrap './workload cpu 1; until [ -e erased ]; do sleep 0.2; done')
    eventually each_node_has_sent "$running"
    eventually store_says "SELECT count(*) FROM unsummarised WHERE job_key <> $running" 0
    totals | jq 'map(select(.account == "chem"))' >before.json
    count=$(all_jobs | jq 'map(select(.job.account == "chem")) | length')

    sjoule erase alice | mentions 'Nothing was changed'
    sjoule erase alice --format json | holds '.[0] | .state == "planned" and .jobs == $count and .accounts == "chem"' --argjson count "$count"
    store_names_her
    sjoule erase alice --yes | mentions '^Erased alice'
    store_is_clean
    totals | holds 'map(select(.account == "chem")) == $before[0] and $before[0][0].joules > 0' --slurpfile before before.json
    all_jobs | holds "map(select(.job.user == \"(erased)\")) | length == $count and every(.job.name == null and .advice == [])"
    has log/hub.log 'root erased a person'
    has log/hub.log alice 0

    touch erased
    finish "$running"
    holds_in "$running.json" '.job.user == "bob" and .job.state == "COMPLETED" and .missing == [] and .energy.coverage > 0.95'
}

@test "her jobs can be shown in every form, and her browser is signed out" {
    [[ $(status_of -b alice.jar "$portal/jobs") == 401 ]]
    sign_in root
    for page in jobs "jobs/$(<measured.id)" projects/chem workflows policy; do
        [[ $(status_of -b root.jar "$portal/$page") == 200 ]]
    done
    for call in "report $(<measured.id)" "jobs $(<array.id)" 'usage --by user' 'usage --format html' 'policy log'; do
        read -ra words <<<"$call"
        sjoule "${words[@]}" >shown.txt
        mentions -F '(erased)' <shown.txt
        has shown.txt 'alice|planted' 0
    done
}

@test "Slurm's queue, its accounting, a dump and an old spool do not bring her back" {
    squeue --states=all --noheader --format=%j | mentions planted-name
    job_has "$(<unseen.id)" '.energy.joules == null'
    restart_hub_with 'accounting.catch_up = true'
    eventually job_has "$(<bobs.id)" '.job.name == "bobs" and .energy.quality == "estimated"'
    eventually job_has "$(<unseen.id)" '.job.user == "(erased)" and .energy.quality == "estimated"'
    sjoule import dump.txt --format json | holds '.[0].added == 0'

    signal_daemon TERM n1
    rm -f n1/spool/*
    cp "$fixture"/spool/* n1/spool/
    cluster-ctl start n1 3>&-
    eventually store_says "SELECT count(*) FROM node_usage WHERE raw_id = 3 AND ended AND first_seen < $(date -d 2026-12-28 +%s000)" 1
    store_is_clean
    sjoule erase alice --yes | mentions 'erased earlier'
}

@test "a new person with her login and uid has only her own jobs" {
    cat alice.passwd >>/etc/passwd
    date +%FT%T >handed-over
    job=$(submit --nodelist n1 --job-name newcomers --wrap 'srun --job-name own-step true')
    finish "$job"
    as alice sjoule jobs --since 2020-01-01 --format json | holds 'map([.job.name, .steps[-1].name]) == [["newcomers", "own-step"]]'
    run -1 as alice sjoule report "$(<measured.id)"
}

@test "a restore brings her back, and an erasure that a killed hub left is finished by a second" {
    signal_daemon TERM hub
    sjoule-hub restore before.db
    mv hub/sjoule.db.replaced-* .
    cluster-ctl start hub 3>&-
    eventually hub_is_up
    eventually has_jobs_named newcomers
    has_jobs_named planted-name

    # A reader keeps the old pages in use, so the erasure cannot end.
    mkdir -m 777 reading
    in_store 'BEGIN; SELECT count(*) FROM facts' '.shell touch reading/begun; until [ -e killed ]; do sleep 0.2; done' >/dev/null 3>&- &
    eventually test -e reading/begun
    sjoule erase alice --until "$(<handed-over)" --yes &>first.txt 3>&- &
    eventually job_has "$(<measured.id)" '.job.user == "(erased)"'
    signal_daemon KILL hub
    touch killed
    wait_status=0 && wait $! || wait_status=$?
    ((wait_status == 1))
    cluster-ctl start hub 3>&-
    eventually hub_is_up
    may_exit 1 sjoule doctor | mentions 'erasure was interrupted'

    sjoule erase alice --until "$(<handed-over)" --yes | mentions '^Erased alice'
    run -1 grep -a planted hub/sjoule.db hub/sjoule.db-wal
    has_jobs_named newcomers
    may_exit 1 sjoule doctor --format json | holds 'every(.detail | test("erasure") | not)'
}
