#!/usr/bin/env bats
# In the virtual machine, where Slurm confines a job's devices with an eBPF program.
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load gpus

@test "a job is charged the GPU that it can open, though gres.conf says otherwise, and its Epilog finds the GPUs free" {
    write_can_open
    add_site_scripts
    layout yes gpu:2 'Name=gpu File=/run/gpus/nvidia1' 'Name=gpu File=/run/gpus/nvidia0'
    echo 'Name=gpu File=/run/gpus/nvidia[0-1]' >/etc/slurm/gres.conf
    for name in a b; do FIRST='echo $SLURM_JOB_GPUS $(./can-open)' hold "$name" --gres gpu:1; done
    [[ $(<a.out) == '0 1' && $(<b.out) == '1 0' ]]
    ./holds-gpus

    touch linger a.go
    eventually has_looked a 10
    rm linger
    let_go a
    saw_only free epilog a
    eventually ./holds-gpus
    let_go b
    holds_in a.json '.gpus | map([.index, .uuid]) == [[0, "GPU-simulated-n1-1"]]'
    holds_in b.json '.gpus | map([.index, .uuid]) == [[1, "GPU-simulated-n1-0"]]'
}
