#!/usr/bin/env bats
# The suites' own helpers must fail when the command behind them fails. Slurm and sjoule are stand-ins here.
load ../support/checks
load ../support/slurm

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin
    PATH=$PWD/bin:$PATH
    for program in squeue sinfo sbatch scancel sjoule; do stand_in "$program" 1; done
}

# stand_in PROGRAM STATUS [LINE...]
stand_in() {
    { (($# == 2)) || printf '%s\n' "${@:3}"; } >"bin/$1.output"
    printf '#!/bin/sh\ncat "%s"\nexit %s\n' "$PWD/bin/$1.output" "$2" >"bin/$1"
    chmod +x "bin/$1"
}

@test "a failed squeue is not an empty queue" {
    run -1 queue_is_empty
    run -1 left_queue 7
    stand_in squeue 0
    queue_is_empty
    left_queue 7
}

@test "a job has left the queue only if its own id is not listed" {
    stand_in squeue 0 17 7 71
    run -1 queue_is_empty
    for job in 17 7 71 ''; do run -1 left_queue "$job"; done
    left_queue 1
}

@test "a failed sinfo does not show that no node is drained" {
    run -1 no_node_is_drained
    stand_in sinfo 0 'Kill task failed root 2026-01-01T00:00:00 n1'
    run -1 no_node_is_drained
    stand_in sinfo 0
    no_node_is_drained
}

@test "waiting does not turn a failure into a success" {
    PATIENCE_SECONDS=-1 run -1 eventually queue_is_empty
    [[ $output == 'never came true: queue_is_empty' ]]
}

@test "a pipeline fails when its first command does, even if the output is right" {
    is_sound() { sjoule | holds .sound; }
    stand_in sjoule 1 '{"sound": true}'
    run -1 is_sound
    may_exit 1 sjoule | holds .sound
    run -1 may_exit 2 sjoule
}

@test "holds needs some JSON, some result, and every result to be true" {
    run -1 holds true </dev/null
    run -1 holds true <<<'not JSON'
    run -1 holds '.[] | select(. > 5)' <<<'[1, 2]'
    run -1 holds '.[] > 1' <<<'[1, 2]'
    run -1 holds '. > 1' <<<'1 2'
    holds '.[] > 0' <<<'[1, 2]'
}

@test "an empty list or an unknown figure satisfies no comparison" {
    run -1 holds 'every(. > 0)' <<<'[]'
    run -1 holds 'every(numbers < 5)' <<<'[1, null]'
    run -1 holds 'near(0; 1)' <<<null
    holds 'every(numbers < 5)' <<<'[1, 2]'
}

@test "a missing or empty file does not show that a pattern is absent" {
    run -1 has absent error 0
    touch empty
    run -1 has empty error 0
    run -1 self_measured_cpu empty
    echo fine >log
    run -1 has log '(' 0
    has log error 0
}

@test "a command that fails in silence does not pass for one that prints nothing" {
    run -1 prints_nothing sjoule
    run -1 prints_nothing echo something
    prints_nothing true
}

@test "mentions reads all its input, so that the writer does not die of SIGPIPE" {
    seq 100000 | mentions -x 1
    run -1 mentions absent <<<present
}

@test "left_nothing needs to know which cluster to look for" {
    # shellcheck source=tests/cluster/tool.bash
    source "$BATS_TEST_DIRNAME/../cluster/tool.bash"
    echo /absent/work >where
    run -1 left_nothing
    echo "$PWD/sjoule-cluster.stand-in/work" >where
    left_nothing
    stand_in find 1
    hash -r
    run -1 left_nothing
}

@test "check-meters stops when squeue fails, and does not take its job for finished" {
    stand_in sbatch 0 7
    stand_in scancel 0
    stand_in sjoule 0 '{"power": {"mean_watts": 150}, "energy": {"quality": "measured", "scope": "node"}}'
    run -1 "$BATS_TEST_DIRNAME/../../packaging/check-meters" n1 1 echo 150
    [[ $output == *'squeue failed'* && $output != *idle* ]]
}
