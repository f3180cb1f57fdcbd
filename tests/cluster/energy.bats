#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# On simulated hardware, whose RAPL counter wraps every 1,000 J.
load cluster

teardown() {
    for control in "$CLUSTER_DIR"/n?/*.watts; do echo 50 >"$control"; done
}

@test "a job's energy is within 1% of the truth, across wraps and changes of power" {
    cores=$(sinfo -h -n n1 -o %c)
    cat >swing.sh <<'TEXT'
#!/bin/bash
sleep 5
echo 350 | tee n1/cpu0.watts n2/cpu0.watts >n2/gpu1.watts
from=$EPOCHREALTIME
sleep 12
echo 50 | tee n1/cpu0.watts n2/cpu0.watts >n2/gpu1.watts
echo "$from $EPOCHREALTIME" | awk '{ print $2 - $1 }' >high-seconds
sleep 5
TEXT
    job=$(submit -N2 -c "$cores" --gres=gpu:2 --energy-report swing.sh)
    finish "$job"
    holds '.job.elapsed_seconds as $t | .energy
           | (.cpu_joules | near(2 * (50 * $t + 300 * $high); 0.01)) and (.gpu_joules | near(4 * 50 * $t + 300 * $high; 0.01))
           and (.held_joules | near(6 * 50 * $t; 0.01)) and .joules == .meter_joules and .joules == .cpu_joules + .gpu_joules
           and .quality == "measured" and .scope == "components" and .coverage == 1 and .dram_joules == null' \
        --argjson high "$(<high-seconds)" <"$job.json"
    holds '(.job.elapsed_seconds - $slurm | fabs) < 2 and (.power.peak_watts | near(1200; 0.1))' \
        --argjson slurm "$(sacct -nXP -j "$job" -o ElapsedRaw)" <"$job.json"
    has "$job.out" '^Energy .* measured \(RAPL, NVML; 100% of the run\)'
}

@test "two jobs on one node add up to the meter with idle and system" {
    cores=$(sinfo -h -n n1 -o %c)
    draw n1 cpu0 250
    draw n1 gpu0 300
    draw n1 gpu1 120
    ledger() { sjoule nodes --format json | jq '.[] | select(.node == "n1")'; }
    ledger_passed() { ledger | holds '.covered_seconds > $was[0].covered_seconds + 2' --slurpfile was "$1"; }
    ledger >earlier.json
    eventually ledger_passed earlier.json
    ledger >before.json
    busy=$(submit -w n1 --gres=gpu:1 --wrap 'timeout 21 sh -c "while :; do :; done"')
    asleep=$(submit -w n1 --wrap 'sleep 20')
    finish "$busy"
    finish "$asleep"
    ledger >earlier.json
    eventually ledger_passed earlier.json

    # The sleeping job pays for its core, and the busy one for its core, its work and its GPU.
    holds '.job.elapsed_seconds as $t | .energy | (.held_joules | near(50 / $cores * $t; 0.01))
           and .gpu_joules == null and .quality == "apportioned" and (.meter_joules | near(670 * $t; 0.01))' \
        --argjson cores "$cores" <"$asleep.json"
    holds '.job.elapsed_seconds as $t | .energy | (.gpu_joules | near(300 * $t; 0.01))
           and (.cpu_joules | near((50 / $cores + 200) * $t; 0.05))' --argjson cores "$cores" <"$busy.json"
    # While no job holds a GPU, both are taken to draw their idle 50 W.
    ledger | holds '$before[0] as $b | (.jobs_joules - $b.jobs_joules) as $jobs | (.meter_joules - $b.meter_joules) as $meter
           | ($jobs - ($busy[0].energy.joules + $asleep[0].energy.joules) | fabs) <= 2
           and $jobs + (.idle_joules - $b.idle_joules) + (.system_joules - $b.system_joules) == $meter
           and ($meter - 350 * (.covered_seconds - $b.covered_seconds) - 320 * $busy[0].job.elapsed_seconds | fabs) < 700' \
        --slurpfile before before.json --slurpfile busy "$busy.json" --slurpfile asleep "$asleep.json"
}

@test "each job gets the GPU that Slurm gave it, though NVML numbers them the other way" {
    draw n1 gpu0 400
    draw n1 gpu1 120
    first=$(submit -w n1 --gres=gpu:1 --wrap 'echo $SLURM_JOB_GPUS; sleep 4')
    second=$(submit -w n1 --gres=gpu:1 --wrap 'echo $SLURM_JOB_GPUS; sleep 4')
    for job in "$first" "$second"; do
        finish "$job"
        holds '.job.gpus == 1 and (.gpus | length == 1) and (.gpus[0] | .index == $gpu and .uuid == "GPU-simulated-n1-\($gpu)"
               and (.mean_watts | near([400, 120][$gpu]; 0.03)) and (.utilization | near([1, 0.2][$gpu]; 0.06)) and .memory_peak_bytes > 0)' \
            --argjson gpu "$(<"$job.out")" <"$job.json"
    done
    [[ $(<"$first.out") != "$(<"$second.out")" ]]
}

@test "sjoule run inside a job counts only that job's GPU" {
    draw n2 gpu0 200
    draw n2 gpu1 400
    job=$(submit -w n2 --gres=gpu:1 --wrap 'sjoule run --format json --output inside.json -- sleep 3')
    finish "$job"
    holds '(.gpus | map(.uuid)) == ["GPU-simulated-n2-0"] and (.gpus[0].mean_watts | near(200; 0.03))' <inside.json
    job=$(submit -w n2 --wrap 'sjoule run --format json --output inside.json -- sleep 1')
    finish "$job"
    holds '.gpus == [] and .energy.gpu_joules == null' <inside.json
}

@test "a GPU that hangs delays no job, and leaves a gap" {
    job=$(submit -w n1 --gres=gpu:2 --energy-report --wrap 'sleep 2; touch started; until [ -e enough ]; do sleep 0.2; done')
    eventually test -e started
    touch n1/sysroot/gpus/0.hung
    eventually job_has "$job" '(.energy.coverage | numbers) < 0.5 and .energy.cpu_joules > 200'
    job_has "$job" 'any(.notes[]; test("A GPU meter .NVML. gave no usable readings"))'
    # Its neighbour's report is whole.
    other=$(submit -w n1 --energy-report=json --wrap true)
    eventually holds_in "sjoule-$other.json" '.missing == [] and .energy.coverage == 1'
    touch enough
    eventually slurm_says "$job" 'COMPLETED|0:0'
    has_report "$job.out"
    rm n1/sysroot/gpus/0.hung
    has log/n1-sjouled.log 'NVML. does not answer'
}
