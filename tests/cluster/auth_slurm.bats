#!/usr/bin/env bats
# With auth/slurm, where munged runs for sjoule alone.
load reconfigure

@test "jobs are measured, and the hub reads Slurm's queue" {
    scontrol show config | mentions -E '^AuthType += auth/slurm'
    job=$(submit --energy-report --wrap './workload cpu 1')
    has_report "$job.out"
    measured "$job" '.job.state == "COMPLETED" and .cpu.seconds >= 0.98'
}

@test "without munged Slurm goes on, and doctor says what sjoule needs" {
    echo 'munge.socket = "/run/none"' >munge.toml
    SJOULE_CONFIG=munge.toml doctor_on n1 '.check == "MUNGE" and .status == "problem" and (.remedy | contains("munged for sjoule alone"))'
}
