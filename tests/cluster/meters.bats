#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# On simulated hardware. n1 gains Cray and ACPI meters, and n2 a BMC. The tests build on one another.
load cluster

teardown() {
    for control in "$CLUSTER_DIR"/n?/?pu?.watts; do echo 50 >"$control"; done
}

restart_agent() {
    signal_daemon TERM "$1"
    cluster-ctl start "$1"
    eventually node_is_heard "$1"
}

# start_job SBATCH_ARGUMENT...: one that runs until end_job. Prints its id.
start_job() {
    local job
    job=$(submit "$@" --wrap 'touch started-$SLURM_JOB_ID; until [ -e end-$SLURM_JOB_ID ]; do sleep 0.5; done') &&
        eventually test -e "started-$job" && echo "$job"
}

end_job() {
    touch "end-$1"
    finish "$1"
}

runs_for() { eventually job_has "$1" ".job.elapsed_seconds > $2"; }

@test "a node meter that appears is taken up, and its idle power is learned" {
    draw n1 rest 100
    eventually doctor_on n1 '.check == "baseline" and (.detail | test("cray-node: 2(4[7-9]|5[0-3]) W, learned"))'
    doctor_on n1 '.check == "ACPI" and .detail == "acpi: 250 W, a stand-in for cray-node"'
}

@test "a job that holds the node gets its whole meter, and the books show it for just that time" {
    draw n1 gpu0 300
    draw n1 rest 150
    job=$(start_job -w n1 --exclusive --gres=gpu:2 --energy-report)
    runs_for "$job" 3
    since=$(date -u +%FT%TZ)
    runs_for "$job" 14
    until=$(date -ud "$since + 8 seconds" +%FT%TZ)
    end_job "$job"
    draw n1 rest 100
    holds '.job.elapsed_seconds as $t | .energy | (.joules | near(550 * $t; 0.02)) and (.rest_joules | near(150 * $t; 0.05))
           and .joules == .meter_joules and .scope == "node" and .quality == "measured" and .coverage == 1' <"$job.json"
    has "$job.out" '^Energy .* measured \(whole nodes: Cray, RAPL, NVML; 100% of the run\)'
    sjoule nodes --since "$since" --until "$until" --format json | holds '.[0] | .node == "n1" and .scope == "node"
        and (.meter_joules | near(8 * 550; 0.04)) and .jobs_joules == .meter_joules and .coverage > 0.999
        and .meter_joules == .cpu_joules + .gpu_joules + .rest_joules'
}

@test "the hub gives a restarted agent its baselines back, and a like node too" {
    signal_daemon TERM n1
    draw n2 rest 400
    echo 'power.learning_window = "1h"' >/etc/sjoule/sjoule.toml.d/no-learning.toml
    eventually test -e n2/sysroot/sys/cray/pm_counters/energy
    cluster-ctl start n1
    restart_agent n2
    eventually doctor_on n1 '.detail | test("cray-node: 2[45][0-9] W, learned")'
    eventually doctor_on n2 '.detail | test("cray-node: 2[45][0-9] W, from like nodes")'
}

@test "a frozen node meter gives way to the next, is logged once, and is used again" {
    job=$(start_job -w n1 --exclusive --gres=gpu:2)
    touch n1/cray.frozen
    eventually job_has "$job" 'any(.notes[]; test("Cray.*another stood in")) and any(.sources[]; . == "ACPI")'
    rm n1/cray.frozen
    end_job "$job"
    holds '.energy.coverage == 1' <"$job.json"
    has log/n1-sjouled.log 'cray-node .Cray.: its counter stands still'
    eventually doctor_on n1 '.check == "Cray" and .status == "ok"'
    job=$(submit -w n1 --wrap 'sleep 1')
    finish "$job"
    holds '.sources == ["Cray", "RAPL"] and .notes == []' <"$job.json"
}

@test "a BMC over LAN is the node's meter, and one that hangs delays nothing" {
    rm n2/rest.watts
    # The simulator makes this file again at the end of each round, and a round that has begun may still write the meters.
    rm n2/sysroot/ready
    eventually test -e n2/sysroot/ready
    rm -r n2/sysroot/sys/cray n2/sysroot/sys/class/hwmon
    "$BATS_TEST_DIRNAME/../simulated/start-bmc" "$PWD/bmc" 9623 3>&- &
    bmc=$!
    eventually test -e bmc/ready
    cp bmc/bmc.toml /etc/sjoule/sjoule.toml.d/
    restart_agent n2
    eventually doctor_on n2 '.check == "baseline" and (.detail | startswith("ipmi"))'
    eventually doctor_on n2 '.check == "IPMI" and .detail == "ipmi: 300 W for the whole node"'
    job=$(submit -w n2 --exclusive --gres=gpu:2 --wrap 'sleep 4')
    finish "$job"
    holds '(.power.mean_watts | near(300; 0.02)) and .sources[0] == "IPMI" and .energy.coverage == 1' <"$job.json"

    echo 60 >bmc/watts
    eventually doctor_on n2 '.check == "IPMI" and .status == "problem" and (tojson | contains("the parts inside it"))'
    echo 300 >bmc/watts

    kill -STOP "$bmc"
    eventually has log/n2-sjouled.log '(IPMI|BMC).*Meanwhile the next source serves'
    job=$(submit -w n2 --exclusive --gres=gpu:2 --energy-report --wrap 'sleep 3')
    finish "$job"
    holds '.job.elapsed_seconds as $t | .missing == [] and (.energy | .scope == "components" and .coverage == 0
           and (.joules | near(150 * $t; 0.05)))' <"$job.json"
    has "$job.out" 'A node meter .IPMI. gave no usable readings'

    kill -CONT "$bmc"
    job=$(start_job -w n2)
    eventually job_has "$job" '.energy.rest_joules > 0'
    end_job "$job"
    kill "$bmc"
}

@test "shards share a GPU by their number, and a whole GPU cannot pass for one" {
    draw n1 gpu0 250
    one=$(start_job -w n1 --gres=shard:1)
    two=$(start_job -w n1 --gres=shard:2)
    watts_lately() {
        sjoule report "$1" --series --format json |
            holds 'map(select(.metric == "gpu_joules"))[-4:] | (map(.value) | add) / (map(.seconds) | add) | near($w; 0.05)' \
                --argjson w "$2"
    }
    # A quarter and a half of the idle 50 W, and a third and two thirds of the other 200.
    eventually watts_lately "$one" 79.2
    eventually watts_lately "$two" 158.3
    end_job "$one"
    end_job "$two"
    holds '.gpus[0] | .share == 0.5 and .limit_watts == 200 and .utilization == null' <"$two.json"
    holds '.gpu.boards == 0.5' <"$two.json"

    whole=$(start_job -w n1 --gres=gpu:1 --export=ALL,SLURM_SHARDS_ON_NODE=1)
    eventually job_has "$whole" '.gpus[0].share == 1 and .notes == []'
    end_job "$whole"
}

@test "steps that overlap each pay for their own GPU" {
    draw n1 gpu0 400
    # Slurm 25.05.8 starts a job with SIGCHLD blocked, and dash's `wait` then never returns.
    job=$(submit -w n1 -n2 --gres=gpu:2 --wrap \
        'step() { srun -n1 --exact --mem=100M --gres=gpu:1 sh -c "echo \$SLURM_STEP_ID >gpu-\$SLURM_STEP_GPUS; sleep 5"; }; step | step')
    finish "$job"
    holds '(.steps | map({(.id): ((.energy.gpu_joules // 0) / .elapsed_seconds)}) | add) as $watts
           | ($watts[$first] | near(400; 0.05)) and ($watts[$second] | near(50; 0.05))
           and (.steps | map(.energy.joules) | add) <= .energy.joules + 2' \
        --arg first "$(<gpu-0)" --arg second "$(<gpu-1)" <"$job.json"
}
