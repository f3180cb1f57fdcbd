#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load cluster

@test "a batch job's output ends with one report, however many steps it has" {
    job=$(submit -N2 -J melt --energy-report --wrap 'srun true; srun -n1 -N1 true; echo last line')
    finish "$job"
    has "$job.out" '^Energy .* estimated'
    has "$job.out" "^Job $job melt +alice / chem +$ENDED_WELL in .* on n\[1-2\]"
    has "$job.out" 'No RAPL power meter was found|RAPL is unusable'
    [[ $(head -n 1 "$job.out") == 'last line' ]]
    has "$job.out" '^.{81}|[^ -~]' 0
}

@test "a job that did not ask prints nothing, and is measured all the same" {
    job=$(submit --wrap 'srun true')
    finish "$job"
    prints_nothing cat "$job.out"
    holds '.job.state == "COMPLETED" and .energy.joules != null' <"$job.json"
}

@test "JSON and CSV go to the job's folder as its user's files" {
    install -d -o alice 'my folder'
    job=$(submit -N2 --chdir 'my folder' --export=NONE --energy-report=json,csv --wrap 'cd /; exit 3')
    finish "$job"
    prints_nothing cat "my folder/$job.out"
    [[ $(stat -c %U "my folder/sjoule-$job.json") == alice ]]
    holds '.schema == 1 and .job.outcome == "exit 3" and (.job.state | IN(null, "FAILED"))
           and .job.nodes == ["n1", "n2"]' <"my folder/sjoule-$job.json"
    has "my folder/sjoule-$job.csv" '^job.id,.*,energy.joules,'
    has "my folder/sjoule-$job.csv" "^$job,"
    holds '.job.state == "FAILED"' <"$job.json"
}

@test "salloc and a bare srun each report once, on standard error, and keep their exit status" {
    run -3 --separate-stderr as alice srun -N2 --energy-report sh -c 'echo out; exit 3'
    [[ $output == $'out\nout' ]]
    echo "${stderr:?}" >srun.err
    has srun.err '^Energy '
    has srun.err '^Job .* (exit 3|FAILED \(exit 3\)) after .* on n\[1-2\]'
    run -4 as alice salloc -N2 --energy-report sh -c 'srun true; srun true; exit 4'
    echo "$output" >salloc.err
    has salloc.err '^Energy '
    has salloc.err '^Job .*[ (]exit ' 0
    eventually job_has "$(grep -oP '^Job \K[0-9]+' salloc.err)" '.job.state == "FAILED" and .job.outcome == null'
}

@test "an srun that asks inside a job that did not is told where the option belongs" {
    job=$(submit --wrap 'srun --energy-report true')
    finish "$job"
    has "$job.out" "belongs on the job's sbatch or salloc.*sjoule report $job"
    job=$(submit --energy-report --wrap 'srun --energy-report true')
    finish "$job"
    has "$job.out" belongs 0
    has "$job.out" '^Energy '
}

@test "each array task has its own report, under either id" {
    array=$(submit --array=3,4 --output=%A_%a.out --energy-report=text,json --wrap './workload cpu 0.$SLURM_ARRAY_TASK_ID')
    for task in 3 4; do
        has_report "${array}_$task.out"
        has "${array}_$task.out" "^Job ${array}_$task "
        eventually job_has "${array}_$task" ".job.state == \"COMPLETED\" and (.cpu.seconds | near(0.$task; 0.15))"
        job_has "$(jq .job.raw_id "sjoule-${array}_$task.json")" ".job.id == \"${array}_$task\""
    done
    job_has "$array" '.notes[0] | test("is an array, and this is only its last task")'
}

@test "a heterogeneous job has one report for all its components, and each can be asked for" {
    job=$(submit --energy-report -n1 -w n1 : -n1 -w n2 --wrap 'srun ./workload cpu 0.5 : ./workload cpu 1')
    finish "$job"
    has "$job.out" '^Energy '
    has "$job.out" "^Job $job .* on n\[1-2\]"
    holds '.job.cpus == 2 and (.cpu.seconds | near(1.5; 0.15))' <"$job.json"
    eventually job_has "$job+1" ".job.id == \"$job+1\" and .job.nodes == [\"n2\"] and (.cpu.seconds | near(1; 0.05))"

    as alice srun --energy-report -w n1 true : -w n2 true 2>het.err
    has het.err '^Energy '
    has het.err '^Job .* on n\[1-2\]'
}

@test "a running component is reported from its node" {
    job=$(submit -n1 -w n1 : -n1 -w n2 --wrap 'sleep 300')
    eventually job_has "$job+1" '.job.state == "RUNNING" and .missing == [] and .job.nodes == ["n2"]'
    job_has "$job" '.missing == [] and .job.nodes == ["n1", "n2"]'
    scancel "$job"
}

@test "each attempt of a requeued job has its own report" {
    job=$(submit --requeue --open-mode=append --energy-report --wrap \
        'if [ -z "$SLURM_RESTART_COUNT" ]; then ./workload cpu 1; sleep 300; fi')
    eventually has "$job.out" cpu_seconds
    scontrol requeue "$job"
    has_report "$job.out"
    restart_now "$job"
    has_report "$job.out" 2
    has "$job.out" '^Job .*\(restart 1\)'
    eventually job_has "$job" '.job.attempt == 1 and .job.state == "COMPLETED" and (.cpu.seconds | numbers) < 0.5'
    eventually job_has "$job" '.job.attempt == 0 and .job.state == "REQUEUED" and (.cpu.seconds | near(1; 0.05))' --attempt 0
}

@test "a job is reported on while it runs, and after scancel" {
    job=$(submit -N2 --energy-report --wrap 'srun sh -c "./workload cpu 1; sleep 300"')
    eventually has "$job.out" cpu_seconds 2
    as alice sjoule report "$job" --format json |
        holds '.job.state == "RUNNING" and .job.end == null and .cpu.seconds >= 2 and .missing == []'
    scancel "$job"
    finish "$job"
    has_report "$job.out"
    holds '.job.state == "CANCELLED" and .job.outcome == "killed by signal 15"' <"$job.json"
}

@test "a job that runs out of memory says so" {
    job=$(submit --mem=100M --energy-report --wrap './workload private 400 0')
    finish "$job"
    has "$job.out" '^Job .* (out of memory|OUT_OF_MEMORY) after '
    holds '.job.state == "OUT_OF_MEMORY" and .memory.oom_kills >= 1 and .memory.efficiency > 0.9' <"$job.json"
}

@test "a waiting job has a state and no figures" {
    job=$(submit --hold --wrap true)
    eventually job_has "$job" '.job.state == "PENDING" and .job.start == null and .energy.joules == null'
    scancel "$job"
    eventually job_has "$job" '.job.state == "CANCELLED" and .job.elapsed_seconds == null'
    sjoule report "$job" | mentions 'never started'
}

@test "one user cannot read another's job, until made its account's coordinator" {
    job=$(submit -w n1 -J secret --wrap 'echo started; sleep 300')
    eventually has "$job.out" started
    eventually job_has "$job" 'any(.steps[]; .id == "batch")'
    printf '[slurm]\nbin_dir = "/nowhere"\n' >no-hub.toml # Only the agent is left to ask.
    cluster-ctl on n1 runuser -u alice -- env SJOULE_CONFIG=no-hub.toml sjoule report "$job" | mentions secret
    run -1 cluster-ctl on n1 runuser -u bob -- env SJOULE_CONFIG=no-hub.toml sjoule report "$job"
    run -1 as bob sjoule report "$job" --series
    run -1 as bob sjoule report 99999
    unknown=$output
    run -1 as bob sjoule report "$job"
    [[ $output == *"job $job "* && $output == "${unknown/99999/$job}" ]]
    [[ $(curl -s --noproxy '*' -o /dev/null -w '%{http_code}' "http://head:6841/api/v1/jobs/$job") == 401 ]]
    as bob sjoule nodes --format json | holds 'map(.node) == ["all"]'
    [[ -s hub/sjoule.db ]]
    as bob test ! -r hub/sjoule.db
    cluster-ctl on n1 test -S /run/sjoule/hooks.socket
    cluster-ctl on n1 runuser -u bob -- test ! -w /run/sjoule/hooks.socket

    own=$(as bob sbatch --parsable --output=/dev/null --wrap true)
    finish "$own"
    as bob sjoule report "$own" --component "$job" --format json | holds '.job.cpus == 1 and .job.user == "bob"'

    sacctmgr -i add coordinator account=chem names=bob
    eventually as bob sjoule report "$job"
    scancel "$job"
}

@test "a link planted at a report's path gains its owner nothing" {
    echo precious | tee roots-file >alices-file
    chown alice alices-file
    install -d -m 777 open-to-all
    job=$(submit --hold --chdir open-to-all --energy-report=json,csv --wrap true)
    as alice ln -s "$PWD/roots-file" "open-to-all/sjoule-$job.json"
    as bob ln -s "$PWD/alices-file" "open-to-all/sjoule-$job.csv"
    scontrol release "$job"
    finish "$job"
    [[ $(<roots-file) == precious && $(<alices-file) == precious && $(stat -c %U roots-file) == root ]]
    [[ $(stat -c '%U %F' "open-to-all/sjoule-$job.csv") == 'alice regular file' ]]
}

@test "a report is not written where its user could not write" {
    mkdir roots-folder
    job=$(submit --chdir roots-folder --output="$PWD/%j.out" --energy-report=json --wrap true)
    finish "$job"
    prints_nothing ls -A roots-folder
    has "$job.out" "cannot write .*sjoule-$job.json: Permission denied"
    slurm_says "$job" 'COMPLETED|0:0'
}

@test "a job name with escape codes or a leading = stays text" {
    job=$(submit -J $'=cmd|"x"\e[31m\xff\nEnergy   0 J' --energy-report=text,csv --wrap true)
    finish "$job"
    sjoule report "$job" >later.txt
    sjoule report "$job" --format csv >later.csv
    for file in "$job.out" later.txt later.csv "sjoule-$job.csv" "$job.json"; do has "$file" $'\e' 0; done
    has "$job.out" '^Energy '
    has later.csv ",\"'=cmd\|\"\"x\"\"\\\\x1b\[31m"
    [[ $(wc -l <later.csv) == 2 ]]
}

@test "a mistyped option fails at submission, with a message that names it" {
    printf '#!/bin/sh\n' | install -m 755 /dev/stdin nothing.sh
    for program in sbatch salloc srun; do
        run ! as alice "$program" --energy-report=jsno ./nothing.sh
        [[ $output == *"--energy-report: there is no format 'jsno'"* ]]
    done
    run ! submit --energy-interval=0 --wrap true
    [[ $output == *"--energy-interval: '0'"* ]]
    run ! submit --energy-reprot --wrap true
    [[ $output == *--energy-reprot* ]]
}

@test "an unknown job gets one clear line" {
    run -1 as alice sjoule report 424242
    [[ ${#lines[@]} == 1 && $output == 'sjoule: job 424242 is unknown'* ]]
}

@test "a period that ends before it begins is refused" {
    run -2 sjoule nodes --since 1h --until 2h
    [[ $output == *'ends before it begins'* ]]
}

@test "a period in which no node reported says so, and is an empty list in JSON" {
    run -0 sjoule nodes --since 9d --until 8d
    [[ $output == *'no node has reported in this period'* ]]
    run -0 sjoule nodes --since "$(date -d '+1 day' +%FT%T)" --until "$(date -d '+2 days' +%FT%T)"
    [[ $output == *'no node has reported in this period'*n1* ]]
    run -0 sjoule nodes
    [[ $output == *n1* && $output != *'no node'* ]]
    [[ $(sjoule nodes --since 9d --until 8d --format json 2>&1 | jq -c .) == '[]' ]]
}

@test "a job that accepts a slowdown is told that its site has not turned saving on" {
    job=$(submit --time 10 --energy-save --energy-report --wrap 'sleep 3')
    finish "$job"
    holds_in "$job.json" '.saving.method == "none" and .time.limit_seconds == 600 and any(.note_codes[]; . == "save-not-enabled")'
    eventually has "$job.out" '^Slowdown none, of the 5% allowed. The site has not turned on'
}
