#!/usr/bin/env bats
# Runs, traces, comparisons and the paragraph to cite, from dumps of sacct alone.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load ../support/checks

# job ID NAME START_MINUTE MINUTES JOULES [STATE [FOLDER [SUBMIT_LINE]]]: a job that held all of n1, and its batch step.
job() {
    local start=$((1767225600 + 60 * $3))
    local run="${6:-COMPLETED}|$start|$start|$((start + 60 * $4))" held="n$1|cpu=10,mem=10G,node=1|0$(($4 / 12)):00:00"
    echo "$1|$2|ada|chem|small|$run|600|$held|||$5|${7:-/home/ada}|${8:-}"
    echo "$1.batch|batch||chem||$run||$held|1G|1|$5||"
}
header() { echo 'JobID|JobName|User|Account|Partition|State|Submit|Start|End|TimelimitRaw|NodeList|AllocTRES|TotalCPU|MaxRSS|NTasks|ConsumedEnergyRaw|WorkDir|SubmitLine'; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml TZ=UTC
    # No call may reach a real sacct.
    printf '%s\n' "agent.run_dir = '$PWD'" "slurm.bin_dir = '$PWD'" 'partitions.small.cpus_per_node = 10' 'carbon.pue = 1.2' >sjoule.toml
    task=/scratch/work/ab/0123456789abcdef0123456789abcd
    {
        header
        job 11 'nf-RNA_ALIGN_(a)' 0 60 3600000 COMPLETED $task
        job 12 'nf-RNA_ALIGN_(b)' 0 12 720000 FAILED $task
        job 13 'nf-RNA_ALIGN_(b)' 12 60 3600000 COMPLETED $task
        job 14 'nf-RNA_MULTIQC' 72 12 360000 COMPLETED $task
        job 15 nf-launcher 0 84 3600000
        job 21 =old 0 60 7200000 COMPLETED /home/ada 'sbatch --energy-tag=before job.sh'
        job 22 new 60 36 3600000 COMPLETED /home/ada 'sbatch --energy-tag after job.sh'
    } >dump.txt
    tr '|' '\t' >trace.txt <<'TEXT'
task_id|hash|native_id|name|status|exit|submit|duration|realtime|%cpu|peak_rss|peak_vmem|rchar|wchar
1|ab/012345|11|RNA:ALIGN (a)|COMPLETED|0|2026-01-01 00:00:00.120|1h 2s|59m 58s|498.2%|1.5 GB|2 GB|1 MB|0
2|ab/012345|12|RNA:ALIGN (b)|FAILED|1|2026-01-01 00:00:00.250|12m 1s|11m 58s|-|-|-|-|-
3|ab/012345|13|RNA:ALIGN (b)|COMPLETED|0|2026-01-01 00:12:01.000|1h|59m 57s|501.0%|1 GB|2 GB|1 MB|0
4|ab/012345|21|RNA:LOCAL|COMPLETED|0|2026-01-01 01:12:00.000|450ms|12ms|80.0%|3.1 MB|5 MB|1 KB|10 B
5|ab/012345|7|RNA:INDEX|CACHED|0|2025-12-01 00:00:00.000|1d 2h|1d 2h|99.0%|1 GB|2 GB|1 MB|0
TEXT
}

workflow() { sjoule workflow --sacct dump.txt "$@"; }
compare() { sjoule compare --sacct dump.txt "$@"; }

@test "a run of Nextflow has a row for each process, with energy and carbon in a job's form" {
    workflow 13 --intensity 100 --price 0.5 --format json >run.json
    holds_in run.json '.id == "nextflow-11" and .engine == "nextflow" and .jobs == 4 and .energy.joules == 8280000
        and .energy.quality == "accounting" and (.carbon.grams | near(276; 1e-9)) and (.cost.amount | near(1.15; 1e-9))
        and .elapsed_seconds == 5040 and .concurrency.peak == 2
        and (.tasks | map([.name, .jobs, .failed, .retries, .energy.joules]))
            == [["RNA_ALIGN", 3, 1, 1, 7920000], ["RNA_MULTIQC", 1, 0, 0, 360000]]
        and (.notes[0] | contains("cannot tell it from another run"))'
    sjoule report 11 --sacct dump.txt --format json |
        holds '[.energy, .carbon | keys] == ($run[0] | [.energy, .carbon | keys])' --slurpfile run run.json
    workflow nextflow-11 | tr -s ' \n' ' ' | mentions 'RNA_ALIGN wasted most'
    workflow nextflow-11 --format nextflow | mentions -F "withName: 'RNA[_:]ALIGN'"
    workflow --format json | holds 'map(.id) == ["before", "after", "nextflow-11"]'
}

@test "a trace names the processes, takes energy from the jobs, and takes no other job for a local task" {
    workflow --trace trace.txt --format json | holds '.basis == "trace" and .jobs == 4 and .energy.joules == 7920000
        and .energy_bound == "lower" and .retries == 1
        and (.tasks | map([.name, .jobs])) == [["RNA:ALIGN", 3], ["RNA:LOCAL", 1]]
        and .tasks[0].memory.peak_bytes == (1536 | mib) and .tasks[0].suggested.memory_bytes > (1536 | mib)
        and any(.notes[]; contains("1 task from its cache")) and any(.notes[]; contains("1 of 4 tasks"))'
}

@test "a trace as a spreadsheet or Windows saves it gives the same answer" {
    workflow --trace trace.txt --format json >clean.json
    sed 's/$/\r/' trace.txt | iconv -t UTF-16 >windows.txt
    sed 's/[^\t]*/"&"/g; s/\t/;/g' trace.txt >sheet.csv
    for file in windows.txt sheet.csv; do workflow --trace $file --format json | cmp - clean.json; done
}

@test "a trace alone gives estimates, and says that its jobs could not be read" {
    printf '%s\n' 'native_id,process,status,cpus,realtime,%cpu,memory,peak_rss' '5,ALIGN,COMPLETED,2,3600000,200.0,8589934592,1073741824' >raw.csv
    sjoule workflow --trace raw.csv --format json 2>errors |
        holds '.energy.quality == "estimated" and .energy.joules == 2 * 6 * 3600 and .core_hours == 2 and .tasks[0].suggested.memory_bytes < (8192 | mib)'
    has errors 'only the trace is used'
}

@test "a wrong call or a wrong file names its remedy" {
    run -1 workflow nothing
    [[ $output == *"no run, tag or job of a run called 'nothing'"*'sjoule workflow lists'*'SJOULE_TAG needs a hub'* ]]
    run -2 workflow --format snakemake
    [[ $output == *'sjoule workflow last --format snakemake'* ]]
    run -1 workflow nextflow-11 --format snakemake
    [[ $output == *'has no rule or process of snakemake'* ]]
    run -1 workflow --trace dump.txt
    [[ $output == *'not a trace of Nextflow'*'-with-trace'* ]]
    run -2 compare 21
    run -2 sjoule usage --sacct dump.txt --by name,colour
    [[ $output == *"'colour' is not a key"*'tag, node'* ]]
    run -2 sjoule jobs --sacct dump.txt --node 'n[1-'
}

@test "compare gives differences, and warns of an estimate beside a reading" {
    compare before after --format json | holds '.items[1].difference | .joules == -0.5 and .elapsed_seconds == -0.4'
    compare 21 22 --format json | holds '.warnings == []'
    compare 21 22 | mentions -E '^energy +2 kWh +1 kWh +-50.0%'
    job 23 guessed 0 60 '' >>dump.txt
    compare 21 23 --format json | holds 'any(.warnings[]; .id == "quality" and (.text | contains("not comparable")))'
    job 24 submitit 0 60 '' >>dump.txt
    workflow 24 --intensity 100 | tr -s ' \n' ' ' | mentions 'The carbon is an estimate'
    compare 21 nextflow-11 --format json | holds '.items[1].jobs == 4 and any(.warnings[]; .id == "failed")'
}

@test "compare gives the spread of an array's tasks" {
    for task in 1 2 3; do
        job "3$task" sweep $((200 * task)) 60 $((task * 1000000)) | sed "s/^3$task/30_$task/"
        job "4$task" sweep $((200 * task)) 60 $((task * 1000000 + 100000)) | sed "s/^4$task/40_$task/"
    done >>dump.txt
    compare 30 40 --format json | holds '.items[0].repeats.joules == {count: 3, mean: 2e6, deviation: 1e6, least: 1e6, most: 3e6}
        and .items[1].difference.mean_joules == 0.05 and (.warnings | map(.id)) == ["noise"]'
    sjoule jobs --sacct dump.txt --arrays --limit 1 | mentions '^Total    3 jobs, '
    sjoule jobs --sacct dump.txt --limit 1 | mentions '^Total    13 jobs with those not shown, '
    compare 30_1 30_3 --format json | holds '.items[1].difference.joules == 2'
}

@test "the paragraph to cite has the same facts from workflow, usage and report" {
    version=$(sjoule --version | grep -oE '[0-9]+(\.[0-9]+)+' | head -n 1)
    for call in 'workflow before' 'usage --tag before' 'usage 21' 'report 21'; do
        read -ra words <<<"$call"
        sjoule "${words[@]}" --sacct dump.txt --intensity 100 --format methods >methods.txt
        for fact in 'on 1 node in the partition small on 2026-01-01' '10 CPUs, for 10(.0)? core-hours' 'was 2 kWh' "taken from Slurm's accounting" \
            '240 g CO2e' 'a constant carbon intensity of 100 g/kWh' '\(PUE\) of 1.2' "sjoule $version"; do
            has methods.txt "$fact"
        done
    done
    workflow before --format methods | mentions 'emissions were not calculated'
}

@test "jobs are found by name, tag and node, and end with a total" {
    ids() { sjoule jobs --sacct dump.txt --format json "$@" | jq -r 'map(.job.id) | sort | join(" ")'; }
    [[ $(ids --name 'nf-RNA_A*') == '11 12 13' && $(ids --tag after) == 22 && $(ids --node 'n[14-15],n22') == '14 15 22' ]]
    sjoule jobs 21,22 --sacct dump.txt --intensity 100 >list.txt
    has list.txt '^21 .* 240 g '
    tail -n 2 list.txt | tr -s ' \n' ' ' | mentions -E 'Total 2 jobs, 16(.0)? core-hours, \*3 kWh, .*360 g CO2e\. $'
    sjoule usage 21 22 --sacct dump.txt --by tag,year --format json |
        holds 'map([.tag, .year, .kwh]) == [["before", "2026", 2], ["after", "2026", 1]]'
    workflow before --format csv | mentions "^'=old,1,"
}
