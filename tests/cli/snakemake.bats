#!/usr/bin/env bats
# The real Snakemake runs with a profile of ours. A unit test keeps that file the same as what sjoule writes.
# Stand-ins for Slurm's commands run each job at once, so this needs no cluster.
load ../support/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # With CI set, Snakemake looks for finished jobs every second, and not every ten.
    export PATH=$PWD/bin:$PATH HOME=$PWD CI=true USER=${USER:-ada}
    profile=$BATS_TEST_DIRNAME/../fixtures/snakemake
    mkdir bin
    # A job of align needs the MiB in the file `need`, and writes down what its own Snakemake told it.
    cat >Snakefile <<'END'
rule align:
    output: "aligned"
    threads: 2
    resources: mem_mb=8192, runtime=240
    shell: "echo {resources.mem_mb} {threads} >>told; test {resources.mem_mb} -ge $(cat need); touch {output}"
rule by_cpu:
    output: "sorted"
    threads: 2
    resources: mem_mb_per_cpu=4096, runtime=240
    shell: "touch {output}"
rule tight:
    output: "counted"
    resources: mem_mb=lambda wildcards, attempt: 8000 * attempt, runtime=240
    shell: "touch {output}"
rule fits:
    output: "fitted"
    resources: mem_mb=20000, runtime=600
    shell: "test {resources.mem_mb} -ge $(cat need); touch {output}"
rule brief:
    output: "brief.{n}"
    threads: 2
    resources: mem_mb=8192, runtime=240
    shell: "mkdir turn.$PPID; sleep 0.05; rmdir turn.$PPID; test {resources.mem_mb} -ge $(cat need); touch {output}"
END
    echo 1000 >need
    stand_in sbatch <<'END'
echo "${*%%--wrap=*}" >>submitted
job=${!#}
[[ $job == --wrap=* ]] && job=${job#--wrap=}
if bash -c "$job" >>jobs.log 2>&1; then echo COMPLETED; else echo FAILED; fi >state.$$
echo $$
END
    stand_in srun <<'END'
exec "${@:3}"
END
    stand_in sinfo <<<'echo "all*"'
    for command in sacctmgr scancel scontrol; do stand_in "$command" <<<'exit 1'; done
    stand_in sacct <<'END'
[[ $* != *JobIdRaw* ]] || echo "${!#}|$(cat "state.${!#}")"
END
}

stand_in() {
    { echo '#!/bin/bash'; cat; } >"bin/$1"
    chmod +x "bin/$1"
}

by_cluster() {
    snakemake --jobs 4 --scheduler greedy \
        --cluster 'sbatch --mem={resources.mem_mb} -t {resources.runtime} -c {threads}' "$@"
}

# Snakemake replaces a rate above 1 with one check in 33 s.
by_slurm() { snakemake --jobs 4 --scheduler greedy --slurm --max-status-checks-per-second 1 "$@"; }

@test "the profile overrides a rule's own requests, and leaves the other rules alone" {
    by_cluster --profile "$profile" aligned counted
    has submitted '^--mem=1200 -t 30 -c 1 .*snakejob\.align' 1
    has submitted '^--mem=8000 -t 240 -c 1 .*snakejob\.tight' 1
    [[ $(<told) == '1200 1' ]]
}

@test "a job that fails gets its earlier request back, and is told so" {
    echo 5000 >need
    by_cluster --profile "$profile" aligned
    [[ $(cut -d' ' -f1-5 submitted) == $'--mem=1200 -t 30 -c 1\n--mem=8192 -t 240 -c 2' ]]
    [[ $(<told) == $'1200 1\n8192 2' ]]
}

@test "further retries get more memory, and no more time" {
    echo 9000 >need
    by_cluster --profile "$profile" --retries 2 aligned
    has submitted '^--mem=16384 -t 240 -c 2 ' 1
}

@test "the same holds for --slurm, and for memory by the CPU" {
    echo 5000 >need
    by_slurm --profile "$profile" aligned sorted
    has submitted 'rule_align.* -t 30 --mem 1200 --cpus-per-task=1 ' 1
    has submitted 'rule_align.* -t 240 --mem 8192 --cpus-per-task=2 ' 1
    has submitted 'rule_by_cpu.* -t 30 --mem-per-cpu 1200 --cpus-per-task=1 ' 1
    [[ $(<told) == $'1200 1\n8192 2' ]]
}

@test "a request that fits is stated, and its retry is larger" {
    echo 9000 >need
    by_cluster --profile "$profile" fitted
    [[ $(cut -d' ' -f1-5 submitted) == $'--mem=8192 -t 240 -c 1\n--mem=16384 -t 480 -c 1' ]]
}

@test "twenty short jobs take turns in one job, which asks for the time of all" {
    by_cluster --profile "$profile" brief.{1..20}
    [[ $(cut -d' ' -f1-5 submitted) == '--mem=1200 -t 600 -c 1' ]]
}

@test "a group's retry grows, and so does that of another rule" {
    echo 5000 >need
    by_cluster --profile "$profile" brief.{1..2} aligned
    has submitted '^--mem=8192 -t 120 -c 2 ' 1
    has submitted '^--mem=8192 -t 240 -c 2 .*snakejob\.align' 1
}

@test "two groups are in the queue at once" {
    # No job starts before the second is submitted.
    stand_in sbatch <<'END'
echo "$*" >>submitted
echo "${!#}" >>queue
if (($(wc -l <queue) == 2)); then xargs -n1 bash <queue >>jobs.log 2>&1; fi
echo $$
END
    timeout 60 snakemake --jobs 4 --scheduler greedy --cluster 'sbatch -t {resources.runtime}' \
        --profile "$profile" brief.{1..22}
    has submitted '^-t 600 ' 1
    has submitted '^-t 60 ' 1
}

@test "a number that the user changes is followed, and a profile with no setting is accepted" {
    mkdir edited empty
    sed 's/align:mem_mb=1200/align:mem_mb=1500/' "$profile/config.yaml" >edited/config.yaml
    by_cluster --profile edited aligned
    has submitted '^--mem=1500 ' 1
    echo '{}' >empty/config.yaml
    by_cluster --profile empty --forceall aligned
    has submitted '^--mem=8192 ' 1
}
