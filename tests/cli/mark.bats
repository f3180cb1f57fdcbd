#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and commands' variables.
# sjoule mark under sjoule run and on its own, with no Slurm and no daemon.
load ../support/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!SLURM@}" SJOULE_MARKS
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_SYSROOT=$PWD/sysroot SJOULE_CONFIG=/dev/null
    export LD_LIBRARY_PATH=$SJOULE_BUILD_DIR/simulated
}

teardown() {
    [[ -z ${simulator:-} ]] || kill "$simulator"
}

@test "under sjoule run, each phase has the watts that the simulated GPU drew in it" {
    "$SJOULE_BUILD_DIR/simulated/simulate-hardware" "$PWD/controls" "$SJOULE_SYSROOT" 65532 3>&- &
    simulator=$!
    eventually test -e sysroot/ready
    sjoule run --all-gpus --format json --output report.json -- bash -ec '
        echo "$SJOULE_MARKS" >socket
        sjoule mark low; sleep 4
        sjoule mark high; echo 350 >controls/gpu0.watts; sleep 4
        sjoule mark --done 2.5'
    holds '(.phases | map(.name)) == ["(start)", "low", "high"] and ([.phases[].energy.joules] | add) == .energy.joules
           and (.phases[1] | .energy.gpu_joules / .elapsed_seconds | near(100; 0.1))
           and (.phases[2] | .energy.gpu_joules / .elapsed_seconds | near(400; 0.05))
           and .work == {units: 2.5, joules_per_unit: (.energy.joules / 2.5)}' <report.json
    [[ $(<socket) == /tmp/* && ! -e $(dirname "$(<socket)") ]]
}

@test "a name cannot steer the terminal, and a command without marks has no phases" {
    run -0 sjoule run -- sjoule mark $'red\e[31m\nEnergy' --done 3
    [[ $output == *'red\x1b[31m'* && $output != *$'\e'* && $output == *'3 units'* ]]
    sjoule run --format json --output report.json -- true
    holds '.phases == [] and .work == {units: null, joules_per_unit: null}' <report.json
}

@test "outside a job it does nothing, whatever the settings file holds" {
    echo '[broken' >broken.toml
    SJOULE_CONFIG=broken.toml run -0 sjoule mark train --done 5
    [[ -z $output ]]
    SJOULE_MARKS=$PWD/gone run -0 sjoule mark train
    [[ -z $output ]]
}

@test "a wrong call says why, and fails only outside a job" {
    for call in '--done -1' '--done nan' '--done 5x' '--done' '' '--colour' 'one two'; do
        read -ra words <<<"$call"
        run -2 sjoule mark "${words[@]}"
        [[ $output == 'sjoule: '* ]]
        SLURM_JOB_ID=7 run -0 sjoule mark "${words[@]}"
        [[ $output == 'sjoule: '* ]]
    done
    run -2 sjoule mark ' '
    [[ $output == *'the name of the phase is empty'* ]]
}
