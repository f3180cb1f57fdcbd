#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# A report never changes the data of a job that did not ask for one.
load cluster

teardown() { sed -i 's/ report=[^ ]*//' /etc/slurm/plugstack.conf; }

site_default() { sed -i "s/\$/ report=$1/" /etc/slurm/plugstack.conf; }
no_report_is_running() { prints_nothing may_exit 1 pgrep -f -- '--at-job-en[d]'; }
all_is_over() { eventually queue_is_empty && eventually no_report_is_running; }
is_intact() { cmp "$1" <(echo '{"a": 1}'); }

enter_new_folder() {
    install -d -o alice "$1"
    cd "$1" || return
    printf '#!/bin/sh\necho "{\\"a\\": 1}"\n' | install -m 755 /dev/stdin data.sh
}

# Each way to start a job from inside another. Every *.data file gets the output of data.sh.
write_children_script() {
    install -m 755 /dev/stdin children.sh <<'TEXT'
#!/bin/bash
set -e
child() { sbatch --parsable --output="$SLURM_JOB_ID-%j.data" "$@" data.sh >>children; }
child
for form in ALL NONE PATH ALL,X=1; do child --export="$form"; done
env -0 >"$SLURM_JOB_ID.env"
child --export-file="$SLURM_JOB_ID.env"
child --array=1,2
child -n1 : -n1
salloc --quiet ./data.sh >"$SLURM_JOB_ID-salloc.data" 2>&1
env -u SLURM_JOB_ID -u SLURM_JOBID -u SLURM_NODELIST -u SLURM_JOB_NODELIST srun --quiet ./data.sh >"$SLURM_JOB_ID-srun.data" 2>&1
srun ./data.sh >"$SLURM_JOB_ID-step.data" 2>&1
sbatch --quiet --output=asked.out --energy-report data.sh
TEXT
}

children_are_untouched() {
    all_is_over
    local files=(*.data) file job
    ((${#files[@]} == 12))
    for file in "${files[@]}"; do is_intact "$file"; done
    has asked.out '^Energy '
    prints_nothing find . -name 'sjoule-*' ! -name "sjoule-$1.json"
    while read -r job; do eventually job_has "$job" '.job.end != null and .counters.events == []'; done <children
}

@test "the jobs that a batch job starts inherit neither its report nor its counters" {
    enter_new_folder from-batch
    write_children_script
    job=$(submit -w n2 --energy-report=text,json --energy-counters=papi:perf::TASK-CLOCK children.sh)
    children_are_untouched "$job"
    has "$job.out" '^Energy '
    job_has "$job" '.steps | map(select(.id != "extern")) | length == 2 and every(.counters["perf::TASK-CLOCK"] > 0)'
}

@test "nor do the jobs that an salloc session starts" {
    enter_new_folder from-salloc
    write_children_script
    as alice salloc -w n2 --energy-report=text,json --energy-counters=papi:perf::TASK-CLOCK ./children.sh 2>salloc.err
    job=$(grep -oP '^Job \K[0-9]+' salloc.err)
    children_are_untouched "$job"
    job_has "$job" '.steps | map(select(.id != "extern")) | length == 1 and every(.counters["perf::TASK-CLOCK"] > 0)'
}

@test "a job that submits without sbatch passes on no report, since its environment has none" {
    enter_new_folder environment
    job=$(submit --energy-report --energy-counters=papi --wrap 'env >batch.env')
    as alice salloc --energy-report --energy-counters=papi sh -c 'env >salloc.env'
    finish "$job"
    for file in batch.env salloc.env; do has "$file" 'SPANK_OPTION_sjoule' 0; done
}

@test "a job gets the report that it asked for, with each form of --export" {
    enter_new_folder asked
    printf 'X=1\0' >variables
    for form in --export=NONE --export=PATH --export-file=variables; do
        has_report "$(submit "$form" --energy-report data.sh).out"
    done
    printf '#!/bin/sh\n#SBATCH --energy-report\n' >script.sh
    has_report "$(submit --export=NONE script.sh).out"
    has_report "$(SLURM_SPANK__SLURM_SPANK_OPTION_sjoule_energy_report=text submit data.sh).out"
}

@test "a job that asked, and whose output is binary, gets its report in a file of its own" {
    enter_new_folder binary
    job=$(submit --energy-report --wrap './data.sh | gzip')
    has_report "sjoule-$job.txt"
    gzip -dc "$job.out" >unpacked
    is_intact unpacked
}

@test "a site's default goes to a file of its own, one for a whole array, and a job can decline it" {
    enter_new_folder default
    site_default text
    job=$(submit data.sh)
    array=$(submit --array=1-6 --output=%A_%a.out data.sh)
    declined=$(submit --energy-report=none data.sh)
    submit --output=/dev/null data.sh
    asked=$(submit --energy-report data.sh)
    all_is_over
    for file in "$job.out" "$declined.out" "${array}"_{1..6}.out; do is_intact "$file"; done
    has "$asked.out" '^Energy '
    has "sjoule-$job.txt" '^Energy '
    [[ $(stat -c '%U %a' "sjoule-$job.txt") == 'alice 600' ]]
    for task in {1..6}; do has "sjoule-$array.txt" "^Job ${array}_$task "; done
    [[ $(find . -name 'sjoule-*' | wc -l) == 2 ]]
}

@test "under a site's default, srun and salloc print on a terminal, and never into a pipe or a file" {
    enter_new_folder clients
    site_default text
    for program in srun salloc; do
        as alice "$program" --quiet ./data.sh 2>&1 | cat >piped
        as alice "$program" --quiet ./data.sh >redirected 2>&1
        as alice script --quiet --command "TERM=dumb $program true" /dev/null </dev/null >terminal
        is_intact piped
        is_intact redirected
        has terminal '^Energy '
    done
    all_is_over
    [[ $(cat sjoule-*.txt | grep -c '^Energy ') == 4 ]]
}

@test "a site's default replaces no file and follows no link" {
    enter_new_folder taken
    site_default text,json
    as alice sh -c './data.sh >precious'
    own=$(submit --wrap './data.sh | tee sjoule-$SLURM_JOB_ID.txt >sjoule-$SLURM_JOB_ID.json')
    linked=$(submit --wrap 'ln -s precious sjoule-$SLURM_JOB_ID.txt; ln -s precious sjoule-$SLURM_JOB_ID.json')
    fifo=$(submit --wrap 'mkfifo sjoule-$SLURM_JOB_ID.txt sjoule-$SLURM_JOB_ID.json')
    all_is_over
    for file in precious sjoule-{"$own","$linked"}.{txt,json}; do is_intact "$file"; done
    [[ -L sjoule-$linked.json && -p sjoule-$fifo.txt && -p sjoule-$fifo.json ]]
    for job in "$own" "$linked" "$fifo"; do
        has "sjoule-$job.1.txt" '^Energy '
        holds_in "sjoule-$job.1.json" ".job.raw_id == $job"
    done
}

@test "a site's default goes to the user's home if the working folder is read-only" {
    enter_new_folder read-only
    mkdir roots
    site_default text,json
    job=$(submit --chdir=roots --output="$PWD/out" data.sh)
    all_is_over
    is_intact out
    has ~alice/.local/state/sjoule/"sjoule-$job.txt" '^Energy '
    holds_in ~alice/.local/state/sjoule/"sjoule-$job.json" ".job.raw_id == $job"
}

@test "under a site's default, each attempt of a requeued job adds its report to the same file" {
    enter_new_folder requeued
    site_default text
    job=$(submit --requeue --wrap './data.sh; [ -n "$SLURM_RESTART_COUNT" ] || exec sleep 300')
    eventually test -s "$job.out"
    scontrol requeue "$job"
    has_report "sjoule-$job.txt"
    restart_now "$job"
    has_report "sjoule-$job.txt" 2
    is_intact "$job.out"
}

@test "under a site's default, our own faults do not reach a job's output either" {
    enter_new_folder faults
    site_default text
    mv "$(command -v sjoule)" sjoule.away
    without_program=$(submit data.sh)
    eventually left_queue "$without_program"
    mv sjoule.away "$(dirname "$(command -v sjouled)")/sjoule"
    for daemon in hub n1; do signal_daemon KILL "$daemon"; done
    without_figures=$(submit -w n1 data.sh)
    all_is_over
    restore_daemons
    is_intact "$without_program.out"
    is_intact "$without_figures.out"
    has "sjoule-$without_figures.txt" "no energy report.*sjoule report $without_figures"
}
