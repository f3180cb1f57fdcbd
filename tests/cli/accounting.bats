#!/usr/bin/env bats
# The commands over dumps of sacct, with no hub and no Slurm.
load ../support/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml TZ=UTC
    printf '%s\n' "agent.run_dir = '$PWD'" 'partitions.small.cpus_per_node = 10' >sjoule.toml
    cat >month.txt <<'TEXT'
JobID|JobName|User|Account|Partition|State|Submit|Start|End|Timelimit|NodeList|AllocTRES|TotalCPU|MaxRSS|NTasks|ConsumedEnergyRaw
1|alone|ada|chem|small|COMPLETED|2026-01-31T20:00:00|2026-01-31T22:00:00|2026-02-01T02:00:00|05:00:00|n1|cpu=10,mem=10G,node=1|1-12:00:00|||7200000
1.batch|batch||chem||COMPLETED|2026-01-31T22:00:00|2026-01-31T22:00:00|2026-02-01T02:00:00||n1|cpu=10,mem=10G,node=1|1-12:00:00|8G|1|7200000
2|serial|ada|chem|main|COMPLETED|2026-02-02T09:00:00|2026-02-02T10:00:00|2026-02-02T11:00:00|01:30:00|n2|cpu=50,mem=240G,node=1|01:00:00|||1800000
2.batch|batch||chem||COMPLETED|2026-02-02T10:00:00|2026-02-02T10:00:00|2026-02-02T11:00:00||n2|cpu=50,mem=240G,node=1|01:00:00|29G|1|1800000
3|=cmd<script>|lin|phys|main|FAILED|2026-02-02T09:00:00|2026-02-02T10:30:00|2026-02-02T11:30:00|02:00:00|n2|cpu=2,mem=4G,node=1|02:00:00|||1800000
3.batch|batch||phys||FAILED|2026-02-02T10:30:00|2026-02-02T10:30:00|2026-02-02T11:30:00||n2|cpu=2,mem=4G,node=1|02:00:00|3G|1|1800000
4|train|lin|phys|gpu|COMPLETED|2026-02-03T09:00:00|2026-02-03T10:00:00|2026-02-03T12:00:00|03:00:00|g1|cpu=8,gres/gpu=2,mem=8G,node=1|02:00:00|||3600000
4.batch|batch||phys||COMPLETED|2026-02-03T10:00:00|2026-02-03T10:00:00|2026-02-03T12:00:00||g1|cpu=8,gres/gpu=2,mem=8G,node=1|02:00:00|6G|1|3600000
TEXT
}

# jobs_of ROW...: the jobs of a dump with those lines.
jobs_of() { printf '%s\n' "$@" | sjoule jobs --sacct - --format json "${FILTER[@]}"; }
ids() { sjoule jobs --sacct month.txt --format json "$@" | jq -r 'map(.job.id) | join(" ")'; }
report() { sjoule report --sacct month.txt --format json "$@"; }
usage() { sjoule usage --sacct month.txt --format json "$@"; }

@test "memory counts every task, and reads both forms of ReqMem" {
    jobs_of 'JobID|NTasks|ReqMem|MaxRSS' '1||16G|' '1.batch|1||20M' '1.0|8||1G' | holds '.[0].memory.efficiency == 0.5'
    jobs_of 'JobID|AllocCPUS|NTasks|ReqMem|MaxRSS' '3_0|20||8G|' '3_0.batch|20|1||4G' | holds '.[0].memory.efficiency == 0.5'
    jobs_of 'JobID|State|ReqMem' '20|PENDING|18446744073709551616.00M' >/dev/null 2>errors
    prints_nothing cat errors
    jobs_of 'JobID|NNodes|ReqMem|MaxRSS' '6|1|0n|' '6.batch|1|0n|500M' |
        holds '.[0].memory | .peak_bytes == (500 | mib) and .allocated_bytes == null and .efficiency == null'
}

@test "exit code 255 is kept, and a state of a later Slurm keeps its name" {
    jobs_of 'JobID|State|ExitCode' '1|FAILED|255:0' '1.batch|FAILED|255:0' '2|HIBERNATING|0:0' |
        holds '[.[0].job.outcome, .[0].steps[0].outcome, .[1].job.state] == ["exit 255", "exit 255", "HIBERNATING"]'
}

@test "each note has its code beside it" {
    report 2 | holds '.note_codes == ["nodes-shared"] and (.notes | length == 1 and (.[0] | startswith("Other jobs shared")))'
}

@test "a filter on the state keeps the job's steps, whose fields are not the job's" {
    FILTER=(--state timeout)
    jobs_of 'JobID|State|NTasks|ReqMem|MaxRSS' '7|TIMEOUT||40G|' '7.batch|CANCELLED|1||10G' '8|COMPLETED||1G|' |
        holds 'map(.memory.efficiency) == [0.25]'
    FILTER=()
    jobs_of 'JobID|State|ReqMem|Partition' '25|NODE_FAIL|4G|p' '25.0|CANCELLED||' |
        holds '.[0] | .job.state == "NODE_FAIL" and .job.partition == "p" and .memory.allocated_bytes == (4096 | mib)'
}

@test "times that are zero, words or absent give no efficiency" {
    jobs_of 'JobID|State|AllocCPUS|Elapsed|TotalCPU' '9|FAILED|8|00:00:00|00:00.001' | holds 'map(.cpu.efficiency) == [null]'
    jobs_of 'JobID|Elapsed|Timelimit' '13|00:05:00|Partition_Limit' | holds '.[0] | .job.elapsed_seconds == 300 and .time.limit_seconds == null'
    jobs_of 'JobID|ElapsedRaw|TimelimitRaw' '14|600|UNLIMITED' '15|600|20' | holds 'map(.time.efficiency) == [null, 0.5]'
    jobs_of 'JobID|State|Start|End|Elapsed' '16|CANCELLED by 1000|None|2024-01-01T10:00:00|00:00:00' |
        holds '.[0] | .job.state == "CANCELLED" and .job.start == null and .energy.joules == null and .cpu.efficiency == null'
}

@test "a job that never ran srun is told that its other nodes were idle" {
    jobs_of 'JobID|NNodes|AllocCPUS|Elapsed|TotalCPU' '12|20|80|01:00:00|04:00:00' '12.batch|1|4|01:00:00|04:00:00' |
        holds '.[0] | .cpu.efficiency == 0.05 and .advice[0].id == "idle-nodes" and (.advice[0].text | test("srun") and test("19"))'
}

@test "an array's waiting tasks are each a job" {
    printf '%s\n' 'JobID|State' '19_1|COMPLETED' '19_[2-10%3]|PENDING' '20_[1%1]|PENDING' >array.txt
    sjoule jobs --sacct array.txt --state pd --format json | holds 'map(.job.id) == [(range(2; 11) | "19_\(.)"), "20_1"]'
    sjoule jobs --sacct array.txt --arrays --format json | holds 'map(.tasks) == [10, 1]'
    sjoule jobs 19_7 19_1 --sacct array.txt --format json | holds 'map(.job.id) | sort == ["19_1", "19_7"]'
    sjoule report 19_7 --sacct array.txt --format json | holds '.job.state == "PENDING"'
}

@test "names, energy and MIG slices are read as Slurm means them" {
    jobs_of 'JobID|JobName|State|Elapsed' '23|ls | wc|COMPLETED|00:01:00' | holds '.[0].job | .name == "ls | wc" and .elapsed_seconds == 60'
    jobs_of 'JobID|Elapsed|ConsumedEnergy|TRESUsageOutAve' '26|00:02:00|96K|' '26.extern|00:02:00|96K|energy=800' '26.0|00:02:00|96K|energy=800' |
        holds '.[0] | .energy.joules == 96000 and .energy.quality == "accounting" and .note_codes == ["nodes-maybe-shared"]'
    jobs_of 'JobID|AllocTRES' '29|cpu=1,gres/gpu:h200_4g.71gb=1' | holds '.[0].job.gpus == 1'
}

@test "Slurm's energy is the job's only if it had its nodes to itself" {
    report 1 | holds '.energy | .joules == 7200000 and .meter_joules == 7200000 and .quality == "accounting" and .by_quality.accounting == 7200000'
    # 50 CPUs idle at 1.8 W, and one of them 4.2 W more.
    report 2 | holds '.energy | .joules == 339120 and .held_joules == 324000 and .meter_joules == 1800000 and .quality == "estimated"'
    # Its 8 CPUs could draw 100 W by themselves, but not 500 W.
    report 4 | holds '.energy.joules == 3600000 and .note_codes == ["nodes-seem-unshared"]'
    sed -i 's/|3600000$/|720000/' month.txt
    report 4 | holds '.energy.joules == 720000 and any(.notes[]; test("GPUs may be missing"))'
    echo 'accounting.scope = "node"' >>sjoule.toml
    report 4 | holds '.energy.scope == "node" and all(.notes[]; test("GPUs") | not)'
    sjoule report 2 --sacct month.txt >text
    has text '^Energy +94.2 Wh +estimated'
}

@test "totals and lists say when the records cannot tell whether nodes were shared" {
    cut -d '|' -f 1-10,12- month.txt >no-nodes.txt
    sjoule usage --sacct no-nodes.txt -A chem --format json | holds '.[0] | .maybe_shared_kwh == 0.5 and .kwh == 2.5'
    usage -A chem | holds '.[0].maybe_shared_kwh == 0'
    for call in usage jobs 'usage --format html'; do
        read -ra words <<<"$call"
        sjoule "${words[@]}" --sacct no-nodes.txt | mentions shared
    done
}

@test "each attempt counts and the latest is reported, even with no times" {
    printf '%s\n' 'JobID|State|Elapsed|AllocCPUS|ConsumedEnergyRaw' '1|REQUEUED|01:00:00|4|100000' '1|REQUEUED|01:00:00|4|200000' \
        '1|COMPLETED|02:00:00|4|300000' >requeued.txt
    sjoule usage --sacct requeued.txt --format json | holds '.[0] | .jobs == 3 and .joules == 600000'
    sjoule report 1 --sacct requeued.txt --format json | holds '.job.state == "COMPLETED" and .job.attempt == 2'
}

@test "a dump of few columns still gives advice, and says what that assumes" {
    jobs_of 'JobID|State|Elapsed|AllocCPUS|ReqMem|MaxRSS' '1|COMPLETED|04:00:00|8|240G|' '1.batch|COMPLETED|04:00:00|8||29G' |
        holds '.[0] | (.advice[0].text | endswith("--mem=36G")) and all(.notes[]; test("NNodes") | not)'
    jobs_of 'JobID|State|Elapsed|ReqMem|MaxRSS' '1|COMPLETED|04:00:00|240G|' '1.batch|COMPLETED|04:00:00||29G' |
        holds '.[0] | (.advice[0].text | endswith("--mem=36G")) and any(.notes[]; test("NNodes"))'
    jobs_of 'JobID|State|Elapsed|AllocCPUS|TotalCPU' '1|COMPLETED|04:00:00|32|2-16:00:00' | holds '.[0].advice[0].id == "cpu-low"'
    jobs_of 'JobID|State|Partition|Elapsed|AllocTRES|MaxRSS' '1|COMPLETED|bigmem|04:00:00|cpu=8,mem=16G,node=1|' '1.batch|COMPLETED||04:00:00||10G' \
        '2|COMPLETED|bigmem|04:00:00|cpu=8,mem=2000G,node=1|' '3|COMPLETED|cpu|04:00:00|cpu=64,mem=240G,node=1|' |
        holds '.[0].advice[0] | .id == "memory-partition" and (.text | test("--partition=cpu"))'
}

@test "an end before its start is reported and left unknown" {
    run -0 --separate-stderr jobs_of 'JobID|Start|End' '1|2026-01-02T00:00:00|2026-01-01T00:00:00'
    holds '.[0].job["end"] == null' <<<"$output"
    # shellcheck disable=SC2154 # bats sets it.
    [[ $stderr == *'line 2'*'before its Start'* ]]
}

@test "an id that two clusters have is not guessed at" {
    printf '%s\n' 'JobID|Cluster|User' '10|a|ada' '10|b|lin' >two.txt
    run -1 sjoule report 10 --sacct two.txt
    [[ $output == *'-M CLUSTER'* ]]
    sjoule report 10 --sacct two.txt -M a --format json | holds '.job.user == "ada"'
}

@test "a report ends with advice and a line to paste, and a healthy job has none" {
    report 1 | holds '.advice == []'
    report 2 | holds '[.advice[].id] == ["serial-code", "memory-unused"]'
    sjoule report 2 --sacct month.txt >text
    has text '#SBATCH --ntasks=1 --cpus-per-task=1 --mem=3[0-9]G$'
    has text '^.{81}' 0
}

@test "an uneven array is sized for its largest tasks" {
    {
        echo 'JobID|JobName|User|State|ElapsedRaw|TimelimitRaw|NTasks|AllocTRES|TRESUsageInTot'
        for task in {0..9}; do
            echo "70_$task|align|ada|COMPLETED|$((task < 8 ? 1200 : 32400))|600||cpu=1,mem=64G,node=1|"
            echo "70_$task.batch|batch||COMPLETED|$((task < 8 ? 1200 : 32400))||1|cpu=1,mem=64G,node=1|mem=$((task < 8 ? 4 : 50))G"
        done
    } >array.txt
    sjoule advise --sacct array.txt --format json |
        holds 'map(.id) == ["over-asked-memory", "over-asked-time"] and [.[].text | scan("#SBATCH .*")] == ["#SBATCH --mem=60G"]'
    sjoule report 70_0 --sacct array.txt --format json | holds '.advice | every(.text | test("Try:") | not)'
}

@test "an MPI job keeps its tasks, and shared pages do not inflate the memory to ask for" {
    printf '%s\n' 'JobID|User|State|Elapsed|Timelimit|NTasks|AllocTRES|TotalCPU|MaxRSS' \
        '141|ann|COMPLETED|10:00:00|12:00:00||cpu=64,mem=64G,node=1|13-07:00:00|' \
        '141.batch||COMPLETED|10:00:00||1|cpu=64,mem=64G,node=1|00:01.000|30M' \
        '141.0||COMPLETED|10:00:00||32|cpu=64,mem=64G,node=1|13-06:59:59|1500M' \
        '115|ann|OUT_OF_MEMORY|04:00:00|08:00:00||cpu=16,mem=100G,node=1|1-11:00:00|' \
        '115.batch||OUT_OF_MEMORY|04:00:00||1|cpu=16,mem=100G,node=1|1-11:00:00|470G' >two.txt
    sjoule report 141 --sacct two.txt | mentions '#SBATCH --ntasks=32 --cpus-per-task=1 --mem=64G$'
    sjoule report 115 --sacct two.txt | mentions '#SBATCH --mem=152G$'
}

@test "jobs are filtered and sorted" {
    [[ $(ids) == '1 2 3 4' ]]
    [[ $(ids --user lin) == '3 4' && $(ids -A chem) == '1 2' && $(ids -p gpu,big) == 4 && $(ids --state F) == 3 ]]
    [[ $(ids --since 2026-02-02 --until 2026-02-03) == '2 3' && $(ids --until 2026-02) == 1 ]]
    [[ $(ids --below cpu=50%) == '2 4' && $(ids --at-least cpu=0.5 --below memory=78%) == 3 ]]
    [[ $(ids --sort energy) == '1 4 2 3' && $(ids --sort energy --limit 1) == 1 ]]
    [[ $(ids --sort waste) == '2 1 3 4' ]]
    sjoule jobs --sacct month.txt --format csv >jobs.csv
    has jobs.csv '^job.id,'
    has jobs.csv ",'=cmd<script>,"
}

@test "usage counts a job that spans an edge in proportion, by the local clock" {
    usage --by account --price 0.25 | holds '.[0] | .account == "chem" and .jobs == 2 and .core_hours == 90
        and .accounting_kwh == 2 and (.estimated_kwh | near(0.0942; 0.001)) and (.cost | near(0.52; 0.01))
        and (.cpu_efficiency | near(37 / 90; 0.001))'
    usage --by month | holds 'map(.month) == ["2026-01", "2026-02"] and .[0].core_hours == 20 and .[0].kwh == 1'
    usage --by user --until 2026-01-31T23:00:00Z | holds 'length == 1 and .[0].core_hours == 10 and .[0].kwh == 0.5'
    TZ=Asia/Tokyo usage --by month | holds '.[0].core_hours == 20'
    TZ=Asia/Tokyo report 1 | holds '.job.start == "2026-01-31T13:00:00Z"'
}

@test "a job is named with -j, a period by its year, and a price gives a job its cost" {
    sjoule report -j 1 --sacct month.txt --format json | holds '.job.id == "1" and .cost == {amount: null, currency: null}'
    [[ $(ids --since 2026 --until 2027) == '1 2 3 4' && $(ids --since 2027) == '' ]]
    printf '%s\n' 'site.price_per_kwh = 0.25' 'site.currency = "EUR"' >>sjoule.toml
    # shellcheck disable=SC2016 # It is jq's variable.
    local at_price='.cost.currency == "EUR" and .energy.joules > 0 and ((.cost.amount - .energy.joules / 3600000 * $price) | fabs) < 1e-8'
    report 1 | holds "$at_price" --argjson price 0.25
    report 1 --price 2 | holds "$at_price" --argjson price 2
    sjoule jobs --sacct month.txt --price 2 --format json | holds "every($at_price)" --argjson price 2
    sjoule report 1 --sacct month.txt | mentions -E '^Cost +~?[0-9.]+ EUR'
    sjoule jobs --sacct month.txt | mentions ' EUR '
}

@test "GPU use from accounting is shown and filtered on, and a slice's hours are its fraction" {
    printf '%s\n' 'JobID|Account|State|Elapsed|NTasks|AllocTRES|TRESUsageInTot' \
        '101|a|COMPLETED|02:00:00||cpu=8,gres/gpu:a100=4,gres/gpu=4,mem=64G,node=1|' \
        '101.batch|a|COMPLETED|02:00:00|1|cpu=8,gres/gpu:a100=4,gres/gpu=4,mem=64G,node=1|cpu=14:00:00,gres/gpumem=120G,gres/gpuutil=396,mem=40G' \
        '110|b|COMPLETED|07:00:00||cpu=9,gres/gpu:a100_3g.20gb=1,gres/gpu=1,mem=60G,node=1|' >month.txt
    [[ $(ids --at-least gpu=95%) == 101 ]]
    sjoule report 101 --sacct month.txt >text
    has text '^GPU .* 99% +at its peak'
    has text '120 GiB of GPU memory'
    usage -A a | holds '.[0] | .gpu_hours == 8 and .gpu_utilization == null and (.gpu_peak_utilization | near(0.99; 1e-6))'
    usage -A b | holds '.[0].gpu_hours | near(3; 1e-6)'
}

@test "a report on one user's records is not called the project's" {
    sjoule usage --sacct month.txt --user ada --format html | mentions '<h1>chem: jobs of ada</h1>'
    grep -v '|phys|' month.txt | sjoule usage --sacct - --format html | mentions '<h1>chem: jobs of ada</h1>'
    sjoule usage --sacct month.txt --account chem --format html | mentions '<h1>chem</h1>'
}

@test "totals say that they lack the rows that could not be read" {
    echo '5|broken' >>month.txt
    sjoule usage --sacct month.txt --format html | mentions 'lower bounds, because 1 row could not be read'
}

@test "--intensity needs no dump" {
    # shellcheck disable=SC2016 # The stand-in expands it.
    printf '#!/bin/sh\nawk -F "|" -v OFS="${3#--delimiter=}" "{ \\$1 = \\$1; print }" %s/month.txt\n' "'$PWD'" >sacct
    chmod +x sacct
    echo "slurm.bin_dir = '$PWD'" >>sjoule.toml
    sjoule report 1 --intensity 200 --format json | holds '.carbon.mean_intensity | near(200; 1e-9)'
    sjoule usage --since 2026 --until 2027 --intensity 200 --format json | holds 'every(.carbon_grams / .kwh | near(200; 1e-6))'
}

@test "an export that stops early leaves its file as it was, and a whole one keeps the file's links" {
    echo precious >jobs.csv
    ln -s jobs.csv link.csv
    run ! prlimit --fsize=2000 sjoule jobs --sacct month.txt --format csv --output link.csv
    [[ $(<jobs.csv) == precious ]]
    sjoule jobs --sacct month.txt --format csv --output link.csv
    sjoule jobs --sacct month.txt --format csv | cmp - jobs.csv
    [[ $(echo ./*.csv*) == './jobs.csv ./link.csv' ]]
}

@test "each project gets a report in which names stay text" {
    sed -i 's/|phys|/|..\/phys|/' month.txt
    sjoule usage --sacct month.txt --format html --output reports/
    [[ $(find . -name '*.html' | sort | xargs) == './reports/%2E.%2Fphys.html ./reports/chem.html' ]]
    run -1 grep -q '<script' reports/*phys.html
    grep -q 'cmd&#60;script' reports/*phys.html
    run -1 grep -q 'lin\b.*FAILED\|phys' reports/chem.html
    run -0 sjoule usage --sacct month.txt --account nobody --format html --output none/
    [[ $output == *'no report was written'* ]]
}

@test "accounts with long names that begin alike get a report each" {
    long=$(printf 'é%.0s' {1..60})
    sed -i "s/|chem|/|${long}a|/; s/|phys|/|${long}b|/" month.txt
    sjoule usage --sacct month.txt --format html --output reports/
    [[ $(grep -l "${long}a" reports/* | wc -l) == 1 && $(grep -l "${long}b" reports/* | wc -l) == 1 ]]
}

@test "advise tells a flood of short jobs how to pack them" {
    {
        echo 'JobID|User|State|AllocCPUS|Elapsed'
        seq 4000 | sed 's/.*/70_&|ada|COMPLETED|1|00:00:20/'
    } >flood.txt
    sjoule advise --sacct flood.txt --format json |
        holds '.[0] | .id == "many-short-jobs" and .level == "harmful" and (.text | test("4,000") and test("6 jobs"))'
    sjoule advise --sacct month.txt --account chem --format json | holds '. == []'
}

@test "a bad row is named with its line, and the rest is used" {
    sed -i '4i oops|this is no job' month.txt
    run -0 --separate-stderr sjoule jobs --sacct month.txt --format json
    holds 'length == 4' <<<"$output"
    # shellcheck disable=SC2154 # bats sets it.
    [[ $stderr == *'month.txt: line 4: '*'skipped 1 row'* ]]
    run -1 sjoule usage --sacct nowhere.txt
    [[ $output == *'nowhere.txt: No such file'* ]]
    run -1 sjoule report 99 --sacct month.txt
    [[ $output == *'job 99 is not in the dump'* ]]
}

@test "a wrong call exits 2 and names the option" {
    for call in 'jobs --state done:done' 'jobs --below cpu=50:cpu=50' 'usage --by colour:colour' 'usage --since 90:90' \
        'jobs 1.batch:1.batch' 'usage --by user --format html:--by'; do
        read -ra words <<<"${call%:*}"
        run -2 sjoule "${words[@]}" --sacct month.txt
        [[ ${#lines[@]} == 1 && $output == *"${call#*:}"* ]]
    done
}

need_public_dumps() {
    dumps=$BATS_TEST_DIRNAME/../../../shared/data/sacct
    [[ -d $dumps ]] || skip "the public dumps are not beside this checkout"
}

@test "every public dump is read by every command" {
    need_public_dumps
    for dump in "$dumps"/{gcm,reportseff,slurm2sql}/*.txt "$dumps"/json-*/*.json; do
        for command in jobs usage advise; do
            sjoule "$command" --sacct "$dump" --format json | holds 'type == "array"'
            sjoule "$command" --sacct "$dump" >/dev/null
        done
    done
    TZ=Europe/Helsinki sjoule report 43974388 --sacct "$dumps/slurm2sql/test-data1.txt" --format json |
        holds '.job | (.start | fromdate) == 1564601354 and (.submit | fromdate) == 1564601353'
}

@test "the efficiencies are those that reportseff's tests expect" {
    need_public_dumps
    local checked=0
    while IFS=, read -r file job time cpu memory; do
        # Slurm samples no memory of a job that never ran, which reportseff prints as 0.
        [[ $file != cancelled-before-start.txt ]] || memory=
        # It also drops the fraction of a second from TotalCPU, which shows in jobs of a minute.
        # shellcheck disable=SC2016 # They are jq's variables.
        sjoule report "$job" --sacct "$dumps/reportseff/$file" --format json |
            holds 'def is($percent): $percent == "" or (. * 100 - ($percent | tonumber) | fabs) <= 0.051;
                   (.time.efficiency | is($time)) and (.memory.efficiency | is($memory))
                   and ($cpu == "" or ((.cpu.seconds | floor) / .job.cpus / .job.elapsed_seconds | is($cpu)))
                   and ($cpu == "" or (.cpu.efficiency * 100 - ($cpu | tonumber) | fabs) < 0.1)' \
                --arg time "$time" --arg cpu "$cpu" --arg memory "$memory"
        checked=$((checked + 1))
    done < <(tail -n +2 "$dumps/reportseff/expected.csv" | tr -d '\r')
    ((checked == 11))
}

# on_a_terminal COMMAND: what it sends there goes to ./sent.
on_a_terminal() { SHELL=$BASH timeout 60 script -qfc "$1" sent </dev/null >/dev/null 3>&-; }

@test "a slow dump shows progress on a terminal, which is erased before the output" {
    # The dump ends only once the line has been seen.
    on_a_terminal '{ cat month.txt; until grep -q "^.sjoule: reading" sent; do sleep 0.1; done; } | sjoule jobs --sacct - --format csv'
    grep -Pq '\rsjoule: reading the dump \(\d+s\)\r +\r' sent
    grep -Pq '\r +\rjob\.id,' sent

    on_a_terminal 'sjoule jobs --sacct month.txt'
    has sent alone
    run -1 grep -q 'sjoule: ' sent
    { cat month.txt; sleep 1; } | sjoule jobs --sacct - >/dev/null 2>errors
    [[ ! -s errors ]]
}

@test "a slow sacct shows progress on a terminal, which is erased before its error" {
    printf '#!/bin/sh\nuntil grep -q "waiting for sacct" %s/sent; do sleep 0.1; done\nexit 1\n' "'$PWD'" >sacct
    chmod +x sacct
    echo "slurm.bin_dir = '$PWD'" >>sjoule.toml
    on_a_terminal 'sjoule usage --since 2026-01-01 --until 2026-02-01'
    grep -Pq '\rsjoule: waiting for sacct, 2026-01-01 to 2026-02-01 \(\d+s\)\r +\rsjoule: .*Run this where sacct works' sent
}

@test "usage --trial says that no job was in it, and refuses what would bias it" {
    sjoule usage --sacct month.txt --trial | grep -q 'No job that matches was in the trial'
    usage --trial | holds 'length == 1 and .[0].saving == null and .[0].control_jobs == 0'
    usage | holds 'all(.saved_kwh == null and .slowed_jobs == 0)'
    run -2 usage --trial --state COMPLETED
    [[ $output == *"slowing can change both"* ]]
    run -2 usage --trial --by user
}
