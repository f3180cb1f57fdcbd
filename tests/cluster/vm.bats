#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# In the virtual machine, with simulated meters. A job takes seconds there just to start and its report often comes
# by retry, so each job answers several questions, and the bounds leave room for the emulator.
load cluster

setup_file() {
    cd "$CLUSTER_DIR" || return
    # The first tests look at it, and meanwhile it uses up the minute to which a later one limits it.
    submit --energy-report --wrap 'sleep 600' >too-long
    sacctmgr -i add coordinator account=phys names=alice
}

teardown() {
    kill -CONT "$(pid_of n1)"
    for meter in cpu0 gpu0 gpu1; do draw n1 "$meter" 50; done
}

@test "it is Slurm 24.11 on cgroup v2, with a BMC, a kernel that takes eBPF, and the plugin loaded" {
    [[ ( -n $CLUSTER_SLURM_PREFIX || $(scontrol --version) == *' 24.11.'* ) && $(sinfo --noheader --partition=both --format=%N) == 'n[1-2]' ]]
    [[ $(stat -f -c %T /sys/fs/cgroup) == cgroup2fs && -c /dev/ipmi0 && -s /sys/kernel/btf/vmlinux ]]
    eventually compgen -G '/sys/fs/cgroup/system.slice/n1_slurmstepd.scope/*/step_batch'
    bpftool prog show >/dev/null
    run ! submit --energy-report=jsno --wrap true
    [[ $output == *"--energy-report: there is no format 'jsno'"* ]]
}

@test "one user cannot read another's job, unless as its account's coordinator" {
    job=$(<too-long)
    eventually job_has "$job" 'any(.steps[]; .id == "batch")'
    eventually as alice sjoule report "$job"
    run -1 as bob sjoule report "$job"
    [[ $output == "sjoule: job $job is unknown, or not yours"* ]]
    printf '[slurm]\nbin_dir = "/nowhere"\n' >no-hub.toml # Only the agent is left to ask.
    from_the_agent() { cluster-ctl on n1 runuser -u "$1" -- env SJOULE_CONFIG=no-hub.toml sjoule report "$job"; }
    eventually from_the_agent alice
    run -1 from_the_agent bob

    waiting=$(as bob sbatch --parsable --hold --wrap true)
    eventually as alice sjoule report "$waiting"
    job_has "$waiting" '.job | .user == "bob" and .state == "PENDING" and .start == null'
    scancel "$waiting"
}

@test "a batch job has one report, with its CPU time, memory and I/O, and Slurm's verdict" {
    job=$(submit -J melt -t 10 --mem=700M --energy-report=text,json --wrap 'srun ./workload cpu 3; ./workload private 200 2
        dd if=/dev/zero of=big bs=1M count=100 status=none; dd if=big of=/dev/null bs=1M count=50 status=none; exit 3')
    finish "$job"
    has_report "$job.out"
    has "$job.out" "^Job $job melt +alice / chem "
    eventually test -e "sjoule-$job.json"
    [[ $(stat -c %U "sjoule-$job.json") == alice ]]
    holds '.schema == 1 and .job.raw_id == $job' --argjson job "$job" <"sjoule-$job.json"

    eventually job_has "$job" '.missing == [] and .job.outcome == "exit 3"'
    sjoule report "$job" --format json >"$job.json"
    holds '(.job | .state == "FAILED" and .nodes == ["n1"] and .cpus == 1 and .gpus == 0) and .time.limit_seconds == 600' <"$job.json"
    holds '.steps[] | select(.id == "0") | .cpu.seconds | near($own; 0.2)' --argjson own "$(self_measured_cpu "$job.out")" <"$job.json"
    holds '(.steps | map(.cpu.seconds) | add) as $steps | .cpu.seconds | near($steps; 0.05)' <"$job.json"
    holds '.memory | (.peak_bytes | near(200 | mib; 0.05)) and .allocated_bytes == (700 | mib) and .oom_kills == 0
        and .upper_bound_bytes >= .peak_bytes' <"$job.json"
    holds '.io | (.read_bytes | near(150 | mib; 0.01)) and (.write_bytes | near(150 | mib; 0.01))' <"$job.json"
}

@test "a job on two nodes has the CPU time, memory and energy of both" {
    job=$(submit --partition both --nodes 2 --mem 300 --wrap 'srun ./workload mixed 2 100 8 /dev/null')
    finish "$job"
    eventually job_has "$job" '.missing == [] and (.nodes | map(.name)) == ["n1", "n2"] and every(.nodes[]; .energy.joules > 0 and .cpu.seconds > 1.5)'
    sjoule report "$job" --format json | holds '.steps[] | select(.id == "0") | (.cpu.seconds | near($own; 0.25))
        and (.memory.peak_bytes | near(200 | mib; 0.1))' --argjson own "$(self_measured_cpu "$job.out")"
}

@test "a bare srun reports once, on standard error, and keeps its exit status" {
    status=0
    as alice srun --energy-report sh -c 'echo out; exit 3' >srun.out 2>srun.err || status=$?
    [[ $status == 3 && $(<srun.out) == out ]]
    has_report srun.err
    has srun.err '^Job [0-9]+ sh +alice'
}

@test "a job that runs out of memory says so" {
    job=$(submit --mem=100M --energy-report --wrap './workload private 400 0')
    finish "$job"
    has_report "$job.out"
    eventually job_has "$job" '.job.state == "OUT_OF_MEMORY" and .job.outcome == "out of memory" and .memory.oom_kills >= 1'
}

@test "a job that passes its time limit is reported" {
    job=$(<too-long)
    scontrol update "job=$job" TimeLimit=1
    finish "$job"
    has_report "$job.out"
    holds '.job.state == "TIMEOUT" and .time.limit_seconds == 60 and .time.efficiency >= 0.9' <"$job.json"
}

@test "each array task has its own report" {
    array=$(submit --array=0,3 --output=%A_%a.out --energy-report --wrap './workload cpu $SLURM_ARRAY_TASK_ID')
    for task in 0 3; do
        has_report "${array}_$task.out"
        has "${array}_$task.out" "^Job ${array}_$task "
        eventually job_has "${array}_$task" ".job.state == \"COMPLETED\" and (.cpu.seconds | . >= $task * 0.9 and . < $task + 2)"
    done
}

@test "each attempt of a requeued job has its own report" {
    job=$(submit --requeue --open-mode=append --energy-report --wrap \
        'if [ -z "$SLURM_RESTART_COUNT" ]; then ./workload cpu 3; sleep 300; fi')
    eventually has "$job.out" cpu_seconds
    scontrol requeue "$job"
    has_report "$job.out"
    restart_now "$job"
    has_report "$job.out" 2
    has "$job.out" '^Job .*\(restart 1\)'
    eventually job_has "$job" '.job.attempt == 1 and .job.state == "COMPLETED" and (.cpu.seconds | numbers) < 2'
    eventually job_has "$job" '.job.attempt == 0 and .job.state == "REQUEUED" and .cpu.seconds >= 2.7
                               and .time.limit_seconds == null' --attempt 0
}

@test "each job gets the GPU that Slurm gave it, and its share of the package" {
    draw n1 gpu0 400
    draw n1 gpu1 120
    wait_for_both='echo $SLURM_JOB_GPUS; touch has-gpu$SLURM_JOB_GPUS; until [ -e has-gpu0 -a -e has-gpu1 ]; do sleep 1; done; sleep 8'
    first=$(submit --gres=gpu:1 --wrap "$wait_for_both")
    second=$(submit --gres=gpu:1 --wrap "$wait_for_both")
    for job in "$first" "$second"; do
        finish "$job"
        eventually job_has "$job" '.missing == []'
        sjoule report "$job" --format json | holds '(.job.elapsed_seconds * .energy.coverage) as $t
            | .job.gpus == 1 and (.gpus | map(.uuid)) == ["GPU-simulated-n1-\($gpu)"] and .energy.quality == "apportioned"
            and (.energy.gpu_joules | near([400, 120][$gpu] * $t; 0.2)) and (.energy.cpu_joules | near(25 * $t; 0.2))' \
            --argjson gpu "$(<"$job.out")"
    done
}

@test "with the agent stopped a job runs as usual, and appears when the agent goes on" {
    signal_daemon STOP n1
    job=$(submit --energy-report --wrap 'echo ran; exit 7')
    eventually slurm_says "$job" 'FAILED|7:0'
    eventually left_queue "$job"
    has "$job.out" '^ran$'
    no_node_is_drained
    signal_daemon CONT n1
    eventually job_has "$job" '.job.outcome == "exit 7" and .energy.joules != null and .energy.coverage != null'
}

@test "a suspension is seen through cgroup v2's freezer" {
    job=$(submit --wrap 'touch started; sleep 600')
    eventually test -e started
    scontrol suspend "$job"
    eventually job_has "$job" '.job.suspended_seconds > 1'
    scancel "$job"
    eventually left_queue "$job"
}

@test "the policy cancels an idle job with this release's scancel" {
    printf '%s\n' 'mail.digest_interval = "1s"' '[[policy.rule]]' 'name = "idle"' 'mode = "enforce"' 'gpu_watts_below = 300' \
        'window = "5s"' 'warmup = "0s"' 'grace = "2s"' >/etc/sjoule/sjoule.toml.d/policy.toml
    job=$(submit --gres gpu:1 --mem 100 --wrap 'sleep 900')
    eventually job_has "$job" '.job.state == "CANCELLED" and .policy[0].action == "cancel"'
    rm /etc/sjoule/sjoule.toml.d/policy.toml
}

@test "the BMC is read in-band once its sensor has a value, and doctor finds no problem" {
    doctor_finds() { cluster-ctl on n1 sjoule doctor --format json >doctor.json && holds "any(.[]; $1)" <doctor.json; }
    # The simulated hardware hides the machine's own.
    ln -s /dev/ipmi0 n1/sysroot/dev/
    eventually doctor_finds '.check == "IPMI" and .status == "note" and (.detail | test("Pwr Consumption.*gives no value"))'
    holds 'any(.[]; .check == "plugin" and (.detail | test("built for Slurm 2[4-9]")))' <doctor.json
    cluster-ctl bmc 420
    # It would otherwise be minutes before the agent asks again.
    signal_daemon TERM n1
    cluster-ctl start n1
    eventually doctor_finds '.check == "baseline" and (.detail | startswith("ipmi"))'
    job=$(submit --exclusive --gres=gpu:2 --wrap 'sleep 600')
    eventually job_has "$job" '.energy.rest_joules > 2000 and .sources[0] == "IPMI"'
    sjoule report "$job" --series --format json |
        holds 'map(select(.metric == "rest_joules" and .value) | .value / .seconds) | sort | .[length / 2 | floor] | near(270; 0.1)'
    scancel "$job"
}
