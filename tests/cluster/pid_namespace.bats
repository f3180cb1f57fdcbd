#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# Each job has a PID namespace of its own, whose end kills all that is in it.
load reconfigure

setup_file() {
    slurm_is_at_least 25.11 || return 0
    setup
    printf '%s\n' 'defaults:' '  auto_base_path: true' "  base_path: $CLUSTER_STATE/namespaces-%n" '  clone_ns_flags: [CLONE_NEWPID]' \
        '  dirs: /dev/shm' >/etc/slurm/namespace.yaml
    reconfigure '$a NamespaceType=namespace/linux'
}

@test "a job is measured" {
    needs_slurm 25.11
    job=$(submit --energy-report --wrap 'cat /proc/1/comm; srun ./workload mixed 1 100 5 /dev/null')
    has_report "$job.out"
    has "$job.out" '^slurmstepd'
    measured "$job" '.cpu.seconds >= 0.98 and (.memory.peak_bytes | near(100 | mib; 0.15))'
}

@test "a report that is late still comes" {
    needs_slurm 25.11
    job=$(submit -w n1 --energy-report=json --wrap 'touch began; until [ -e stopped ]; do sleep 0.2; done')
    eventually test -e began
    signal_daemon STOP hub
    signal_daemon STOP n1
    touch stopped
    eventually has "$job.out" 'no energy report yet'
    signal_daemon CONT hub
    signal_daemon CONT n1
    eventually test -e "sjoule-$job.json"
    eventually slurm_says "$job" 'COMPLETED|0:0'
}
