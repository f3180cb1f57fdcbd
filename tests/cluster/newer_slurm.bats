#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# Settings that Slurm has had since 24.05. `make test` runs this in the virtual machine.
load reconfigure

@test "under contain_spank a job is measured to its end, and its report is written in its folder" {
    needs_slurm 24.05
    reconfigure '$a SlurmdParameters=contain_spank'
    install -d -m 777 inner
    job=$(submit -w n1 --chdir inner --energy-report=json --wrap 'touch began; until [ -e seen ]; do sleep 1; done
        srun ../workload cpu 2; dd if=/dev/zero of=/dev/null bs=1M count=100 status=none')
    # An agent that took the hooks' clone for slurmstepd would end the job ten seconds after its start.
    eventually job_has "$job" '.job.elapsed_seconds > 13 and .job.end == null and .missing == [] and any(.steps[]; .id == "batch" and .end == null)'
    touch inner/seen
    eventually test -e "inner/sjoule-$job.json"
    measured "$job" '(.steps[] | select(.id == "0").cpu.seconds | near($own; 0.2)) and (.io.write_bytes | near(100 | mib; 0.02))' \
        --argjson own "$(self_measured_cpu "inner/$job.out")"
}

@test "under RunInJob each job has the GPUs that it may open, and its Epilog finds them free" {
    needs_slurm 24.05
    add_site_scripts
    echo ConstrainDevices=yes >>/etc/slurm/cgroup.conf
    reconfigure "s/^PrologFlags=.*/&,RunInJob/; \$a Epilog=$PWD/site-script"
    hold plain
    hold gpu --gres gpu:1
    let_go plain
    holds_in plain.json '.job.gpus == 0 and .energy.gpu_joules == null'
    eventually ./holds-gpus
    let_go gpu
    measured "$(<gpu.id)" '(.gpus | map([.index, .uuid])) == [[0, "GPU-simulated-n1-0"]] and .energy.gpu_joules > 0'
    eventually has_looked gpu 1
    saw_only free epilog gpu
}

@test "under RunInJob the Epilog also waits for an agent that was too busy to answer at the job's start" {
    needs_slurm 24.05
    has /etc/slurm/slurm.conf RunInJob
    # So that an Epilog which was not made to wait would find them held.
    echo 2000 >n1/sysroot/gpus/shutdown_ms
    signal_daemon STOP n1
    hold late --gres gpu:1
    signal_daemon CONT n1
    eventually ./holds-gpus
    let_go late
    eventually has_looked late 1
    saw_only free epilog late
}
