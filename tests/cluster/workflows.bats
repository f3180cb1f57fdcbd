#!/usr/bin/env bats
# Debian's Snakemake on the test cluster, and tags. The truth is what each job wrote of itself, and what sacct says.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load views

submit_command='sbatch --parsable --mem={resources.mem_mb} --time={resources.runtime} --cpus-per-task={threads}'

new_pipeline() {
    install -d -o alice "$1"
    install -o alice "$BATS_TEST_DIRNAME/pipeline/Snakefile" "$1"
}

# With CI set, Snakemake looks at its jobs every second and not every ten.
run_snakemake() { (cd "$1" && as alice env CI=true HOME="$PWD" "${@:2}" --jobs 4 &>snakemake.log) || ! cat "$1/snakemake.log"; }

# The rules of the jobs in that folder, as {"trim": ["3", "4"]}.
rules_in() { jq -Rn '[inputs | split(" ")] | group_by(.[0]) | map({(.[0][0]): map(.[1])}) | add' "$1/jobs.txt"; }
ids_in() { cut -d ' ' -f 2 "$1/jobs.txt" | sort -n | paste -sd ,; }

has_settled() {
    local records
    records=$(sacct -nP -j "$(ids_in "$1")" -o State,Eligible) && [[ $records != *ING* && $records != *Unknown* ]] &&
        [[ $(sacct -nXP -j "$(ids_in "$1")" -o JobID | wc -l) == "$(wc -l <"$1/jobs.txt")" ]] &&
        sjoule jobs "$(ids_in "$1")" --format json | holds 'every(.job.end != null and .job.state != null and .missing == [] and .energy.joules > 0)'
}

run_of() { as alice sjoule workflow "$(ids_in "$1" | cut -d , -f 1)" "${@:2}"; }
without_hub() { as alice env SJOULE_CONFIG="$CLUSTER_DIR/no-hub.toml" sjoule "$@"; }

has_its_jobs() {
    holds '(.tasks | map({(.name): .jobs}) | add) == ($rules | map_values(length)) and .jobs == ($rules | add | length)' \
        --argjson rules "$(rules_in "$1")"
}

setup_file() {
    setup
    : >no-hub.toml
    new_pipeline first
    new_pipeline beside
    touch first/fail
    run_snakemake first SJOULE_TAG='paper <b>' snakemake --retries 1 --cluster "$submit_command" &
    local first=$!
    run_snakemake beside snakemake --cluster "$submit_command --job-name={rule}"
    wait "$first"
    eventually has_settled first
    eventually has_settled beside
}

@test "every job lands in its rule, and the totals equal the jobs'" {
    sjoule jobs "$(ids_in first)" --format json >first.json
    run_of first --format json >run.json
    has_its_jobs first <run.json
    holds_in run.json '
        def jobs_of($ids): $jobs[0] | map(select(.job.id | IN($ids[])));
        def adds_up($some): .energy.joules == ($some | map(.energy.joules) | add)
            and .energy.cpu_joules == ($some | map(.energy.cpu_joules) | add)
            and (.carbon.grams | near($some | map(.carbon.grams) | add; 1e-5))
            and (.cost.amount | near($some | map(.cost.amount) | add; 1e-3));
        .engine == "snakemake" and .basis == "run-id" and .tag == "paper <b>" and .failed == 1 and .retries == 1
        and adds_up($jobs[0]) and every(.tasks[]; adds_up(jobs_of($rules[.name])))
        and (.energy.joules as $joules | .carbon.grams | near($joules / 3.6e6 * 200 * 1.5; 1e-5))
        and (.tasks[] | select(.name == "report") | .failed == 1 and .retries == 1)
        and (.tasks[] | select(.name == "align") | .memory.peak_bytes | . > (900 | mib) and . < (1200 | mib))' \
        --slurpfile jobs first.json --argjson rules "$(rules_in first)"
}

@test "the paragraph to cite names the nodes' processor, and takes other intensities as jobs do" {
    run_of first --format methods >methods.txt
    mentions -F 'core-hours (Simulated CPU)' <methods.txt
    has methods.txt "^The Snakemake workflow ran on . nodes? in the partition main of the cluster test .* 200 g/kWh.* of 1.5"
    joules=$(run_of first --format json | jq .energy.joules)
    run_of first --intensity 50 --format json | holds '.carbon.grams | near($joules / 3.6e6 * 50 * 1.5; 1e-5)' --argjson joules "$joules"
    as alice sjoule usage --tag 'paper <b>' --by tag,cluster --intensity 50 --format json |
        holds '.[0] | .cluster == "test" and (.carbon_grams | near($joules / 3.6e6 * 50 * 1.5; 1e-5))' --argjson joules "$joules"
}

@test "two runs at the same time stay apart, even where the jobs were renamed, and with sacct alone" {
    run_of beside --format json | has_its_jobs beside
    as alice sjoule workflow --format json | holds 'map([.engine, .tag, .jobs]) | sort ==
        [["snakemake", null, 5], ["snakemake", "paper <b>", 6], ["snakemake", "paper <b>", 6]]'
    for folder in first beside; do
        job=$(ids_in $folder | cut -d , -f 1)
        without_hub workflow "$job" --format json | has_its_jobs $folder
        sacct -aP -o ALL | sjoule workflow "$job" --sacct - --format json | has_its_jobs $folder
    done
    sacct -a --json | sjoule workflow "$(ids_in first | cut -d , -f 1)" --sacct - --format json | has_its_jobs first
}

@test "run again with the profile that sjoule wrote, the pipeline completes and holds less" {
    new_pipeline again
    install -d -o alice again/fitted
    run_of first --format snakemake --output again/fitted/config.yaml
    run_snakemake again snakemake --profile fitted --cluster "$submit_command"
    eventually has_settled again
    run_of again --format snakemake | mentions 'trim:mem_mb='
    [[ -e again/report.txt ]]
    sacct -nXP --noconvert -j "$(ids_in again)" -o JobName,State,ReqMem,TimelimitRaw |
        jq -Rn '[inputs | split("|") | {rule: (.[0] | split(".")[1]), state: .[1], mib: (.[2] | rtrimstr("M") | tonumber), minutes: (.[3] | tonumber)}]' |
        holds 'length == 5 and every(.state == "COMPLETED" and .mib < 4000 and .minutes < 240)
            and (map(select(.rule == "trim").mib) | max) < (map(select(.rule == "align").mib) | min)'
    as alice sjoule workflow last --format json | has_its_jobs again
    as alice sjoule compare "$(run_of beside --format json | jq -r .id)" last --format json |
        holds '.items | length == 2 and (.[1].energy.joules / .[0].energy.joules - 1 - .[1].difference.joules | fabs) < 1e-6'
}

@test "Snakemake's own executor for Slurm is recognised too" {
    new_pipeline executor
    run_snakemake executor snakemake --slurm --max-status-checks-per-second 1 --default-resources slurm_account=chem slurm_partition=main --until trim
    eventually has_settled executor
    run_of executor --format json | has_its_jobs executor
    run_of executor | tr -s ' \n' ' ' | mentions 'cannot tell it from another run'
}

@test "the line for grouping short jobs works in Snakemake, and a group asks for no more than one job did" {
    install -d -o alice grouped
    printf '%s\n' 'rule all:' '    input: expand("{n}.txt", n=range(20))' 'rule tiny:' '    output: "{n}.txt"' \
        '    resources: mem_mb=500, runtime=10' '    shell: "echo tiny $SLURM_JOB_ID >>jobs.txt; touch {output}"' >grouped/Snakefile
    {
        echo 'JobID|JobName|State|Elapsed|Timelimit|AllocCPUS|NNodes|ReqMem'
        for n in {1..20}; do echo "$n|snakejob.tiny.$n.sh|COMPLETED|00:00:02|00:10:00|1|1|500M"; done
        echo '21|snakejob.wide.21.sh|COMPLETED|00:20:00|00:30:00|2|1|600M'
    } >tiny.txt
    read -ra advised < <(sjoule workflow last --sacct tiny.txt | sed -n 's/.*Try:  //p')
    install -d grouped/fitted
    sjoule workflow last --sacct tiny.txt "${advised[@]}" >grouped/fitted/config.yaml
    run_snakemake grouped snakemake --profile fitted --cluster "$submit_command"
    has grouped/jobs.txt '^tiny' 20
    sort -u -o grouped/jobs.txt grouped/jobs.txt
    eventually has_settled grouped
    [[ $(sacct -nXP -j "$(ids_in grouped)" -o AllocCPUS,ReqMem) == '1|500M' ]]
    run_of grouped --format json | holds '.jobs == 1 and (.tasks[0].name | startswith("group tiny"))'
}

@test "a tag comes from the option or the variable, and only the variable reaches jobs that a job starts" {
    as alice env SJOULE_TAG=by-variable sbatch --parsable --export=NONE -o /dev/null --wrap true >variable.id
    as alice env SJOULE_TAG=by-variable sbatch --parsable -o /dev/null --energy-tag=by-option --wrap true >both.id
    printf '#!/bin/sh\n#SBATCH --energy-tag=in-script\n' | as alice sbatch --parsable -o /dev/null >script.id
    as alice env SJOULE_TAG=by-srun srun printenv SLURM_JOB_ID >srun.id
    as alice env SJOULE_TAG=by-salloc salloc -Q printenv SLURM_JOB_ID >salloc.id
    parent=$(submit --energy-tag=parent --wrap 'sbatch --parsable -o /dev/null --wrap true')
    finish "$parent"
    cp "$parent.out" child.id
    parent=$(as alice env SJOULE_TAG=family sbatch --parsable -o %j.out --wrap 'sbatch --parsable -o /dev/null --wrap true')
    finish "$parent"
    cp "$parent.out" heir.id
    for expected in variable:'"by-variable"' both:'"by-option"' script:'"in-script"' srun:'"by-srun"' salloc:'"by-salloc"' \
        child:null heir:'"family"'; do
        job=$(<"${expected%%:*}.id")
        finish "$job"
        eventually job_has "$job" ".energy.joules != null and .job.tag == ${expected#*:}"
    done
    sjoule workflow family --format json | holds '.jobs == 2 and .engine == "tag"'
    eventually slurm_says "$(<both.id)" 'COMPLETED|0:0'
    without_hub jobs "$(<both.id)" --tag by-option --format json | holds 'length == 1'
    run ! as alice env SJOULE_TAG=$'a\e[2Jb' sbatch --wrap true
    [[ $output == *'SJOULE_TAG'*'cannot be a tag'* ]]
}

@test "a job on two nodes is divided between them as their meters say" {
    draw n2 cpu0 150
    job=$(submit --nodes 2 --exclusive --wrap 'srun sleep 3')
    finish "$job"
    eventually each_node_has_sent "$job"
    by_node() {
        sjoule jobs "$job" --format json >both-nodes.json && sjoule usage "$job" --by node --format json |
            holds '($job[0][0].nodes | map({(.name): .energy.joules}) | add) as $truth | $truth.n2 > 1.2 * $truth.n1
                and length == 2 and every((.joules - $truth[.node] | fabs) <= 1)' --slurpfile job both-nodes.json
    }
    eventually by_node
}

@test "the portal shows a run to its owner alone, and nobody can total another's jobs by their labels" {
    id=$(run_of first --format json | jq -r .id)
    sign_in alice
    sign_in bob
    RUN=$id node --test-reporter=spec "$BATS_TEST_DIRNAME/../browser/workflows.js" 3>&-
    [[ $(status_of -b alice.jar "http://127.0.0.1:6842/workflows/run?run=$id&format=snakemake") == 200 ]]
    run_of first --format snakemake | cmp - reply.txt
    for route in "/workflows/run?run=$id&user=alice" "/api/v1/workflow?run=$id" '/api/v1/workflow?run=last&all_users=1'; do
        [[ $(status_of -b bob.jar "http://127.0.0.1:6842$route") == 404 ]]
    done
    as bob sjoule workflow --all-users --format json | holds '. == []'
    for choice in --by=name --by=tag --by=month,tag --by=node --by=month\ --name=snakejob* --by=month\ --tag=paper\<b\>; do
        read -ra words <<<"$choice"
        as bob sjoule usage --all-users --format json "${words[@]}" | holds '. == []'
    done
}

@test "asked the moment that a run ends, the command waits until the hub has Slurm's verdicts" {
    restart_hub_with 'slurm.refresh = "30s"'
    as alice env SJOULE_TAG=fresh srun --time 10 true
    has_arrived() { as alice sjoule workflow fresh --format json >fresh.json && holds_in fresh.json '.unfinished == 0'; }
    eventually has_arrived
    holds_in fresh.json '.awaited == 0 and .notes == [] and .tasks[0].suggested.completed_jobs == 1'
    restart_hub_with ''
}

@test "the store has no folder, script, command line or wildcard" {
    cp workload secret-program
    stop_and_run() { signal_daemon TERM n1 && submit --nodelist n1 --wrap 'srun ./secret-program cpu 0; srun -J named true'; }
    job=$(stop_and_run)
    eventually slurm_says "$job" 'COMPLETED|0:0'
    is_imported() { sacct -aP -o ALL | sjoule import - && job_has "$job" '[.steps[-2:][].name] == [null, "named"]'; }
    eventually is_imported
    sjoule-hub backup copy.db
    grep -qa snakejob.trim copy.db
    run -1 grep -aE "secret-program|patient-|\.snakemake|$CLUSTER_DIR|Snakefile|--parsable" copy.db
}
