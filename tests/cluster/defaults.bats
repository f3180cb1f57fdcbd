#!/usr/bin/env bats
# With --defaults and --simulate: what a site sees after following docs/installing.md, beside figures that are not sjoule's.
# To add a case, start its job in setup_file, where all the jobs share one wait for the hub.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load defaults

CPU_JOBS=(short long wide)
GPU_JOBS=(hot-gpu warm-gpu burst-4 burst-9)

setup_file() {
    setup
    install -m 755 "$BATS_TEST_DIRNAME/witness.sh" .
    local all_cores
    all_cores=--cpus-per-task=$(sinfo -h -n n1 -o %c)
    # The sampling interval is 10 s. A job with no --mem gets all of a node's memory, so the two that share n2 give one.
    start short -w n1 "$all_cores" --wrap './witness.sh 300 50 ./workload mixed 0.5 60 2 short.data'
    start long -w n1 "$all_cores" --wrap './witness.sh 200 50 ./workload mixed 2 100 35 long.data'
    start hot-gpu -w n2 --gres gpu:1 --mem 300 --wrap './witness.sh 50 380 ./workload mixed 0.5 40 25 hot.data'
    start warm-gpu -w n2 --gres gpu:1 --mem 300 --wrap './witness.sh 50 150 ./workload mixed 0.5 50 15 warm.data'
    # One is idle at every sample, and the other is busy at every sample.
    for second in 4 9; do
        start "burst-$second" -w n2 --gres gpu:1 --mem 300 \
            --wrap "BURST_AT=$second ./witness.sh 50 400 ./workload mixed 0.5 40 32 burst-$second.data"
    done
    start wide --nodes 2 "$all_cores" --wrap 'srun sh -c "./witness.sh \$((150 + 100 * SLURM_NODEID)) 50 \
        ./workload mixed \$((1 + SLURM_NODEID)) 60 13 wide-\$SLURM_NODEID.data"'
    eventually all_have_left
    eventually hub_has_caught_up
    for file in *.id; do gather_truth "${file%.id}"; done
}

# keys_in FILE: the names that a settings file sets, on one line.
keys_in() { grep -oP '^[\w.]+(?= ?=)' "$1" | LC_ALL=C sort -u | xargs; }

@test "Slurm has its own defaults, except where the installation page or the test cluster needs a change" {
    # A setting belongs in these lists only if the page asks for it, or if the cluster cannot run without it.
    local by_the_page=(AccountingStorageHost AccountingStorageType JobAcctGatherType ProctrackType PrologFlags TaskPlugin)
    local by_the_cluster=(ClusterName GresTypes MailProg NodeName PartitionName SelectType SlurmctldHost
        SlurmctldLogFile SlurmdLogFile SlurmdPidFile SlurmdSpoolDir StateSaveLocation TmpFS)
    [[ $(keys_in /etc/slurm/slurm.conf) == "$(printf '%s\n' "${by_the_page[@]}" "${by_the_cluster[@]}" | LC_ALL=C sort | xargs)" ]]
    [[ $(keys_in /etc/slurm/cgroup.conf) == 'CgroupPlugin ConstrainRAMSpace IgnoreSystemd' ]]
    has /etc/slurm/gres.conf '^NodeName=n[12] Name=gpu ' 4

    scontrol show config | tr -s ' ' >config.txt
    has config.txt '^AccountingStorageTRES = cpu,mem,energy,node,billing,fs/disk,vmem,pages$'
    has config.txt '^(SchedulerParameters|JobSubmitPlugins) = \(null\)$' 2
    has config.txt '^(KillWait = 30 sec|DefMemPerNode = UNLIMITED|JobAcctGatherFrequency = 30)$' 3
}

@test "sjoule has its own defaults, and samples every 10 s" {
    cat /etc/sjoule/sjoule.toml /etc/sjoule/sjoule.toml.d/* >settings.toml
    [[ $(keys_in settings.toml) == 'agent.spool files.enabled hub.host hub.store hub.user mail.sendmail slurm.cluster' ]]
    has /etc/slurm/plugstack.conf '^optional [^ ]+ program=[^ ]+ agent=[^ ]+$'
    has /etc/slurm/job_submit.lua 'hold_seconds = 180'
    sjoule report "$(<long.id)" --series --format json |
        holds 'map(select(.metric == "cpu_joules").seconds) | length >= 4 and (sort | .[-2] | near(10; 0.1))'
}

@test "doctor finds no problem on a site that followed the page, for root or a user" {
    for node in n1 n2; do
        cluster-ctl on "$node" sjoule doctor --format json |
            holds 'every(.status != "problem") and every(.[] | select(.check == "slurm.conf" or .check == "agent"); .status == "ok")'
    done
    run -0 as alice sjoule doctor
    [[ ${lines[-1]} == 'No problems.' ]]
    no_node_is_drained
}

@test "a job shorter than one sampling interval has its true figures" {
    report short
    cpu_job_agrees short short.json
}

@test "a job of several intervals has its true figures, and its series add up to the true energy" {
    report long
    cpu_job_agrees long long.json
    # A counter may be 0.25 s old, which is 2.5% of an interval.
    agrees long long.json .power.peak_watts '[195, 205]'
    sjoule report "$(<long.id)" --series --format json | jq --slurpfile report long.json '$report[0] + {series: .}' >series.json
    agrees long series.json '.series | map(select(.metric == "cpu_joules").value) | add' '.nodes[0] | cpu_joules_range($seconds)'
}

@test "a two-node job has its true figures, in all and on each node" {
    report wide
    cpu_job_agrees wide wide.json
    holds_in wide.json '.nodes | map(.name) == ["n1", "n2"]'
    for node in 0 1; do
        agrees wide wide.json ".nodes[$node].cpu.seconds" ".nodes[$node] | cpu_range"
        agrees wide wide.json ".nodes[$node].energy.joules" ".nodes[$node] | cpu_joules_range(\$seconds)"
    done
}

@test "two jobs on one node each have the true energy of their own GPU" {
    for name in "${GPU_JOBS[@]}"; do
        report "$name"
        gpu_job_agrees "$name" "$name.json"
    done
}

@test "a GPU that is busy for 2 s in every 10 reads about 20% in each interval, whatever its phase" {
    for name in burst-4 burst-9; do
        sjoule report "$(<"$name.id")" --series --format json |
            holds 'map(select(.metric == "gpu_busy_percent" and .seconds > 9.9).value)[:2] | length == 2 and every(near(20; 0.25))'
    done
}

@test "the report at a job's end already has its true figures, and its text gives that energy" {
    for name in "${CPU_JOBS[@]}"; do cpu_job_agrees "$name" "sjoule-$(<"$name.id").json"; done
    for name in "${GPU_JOBS[@]}"; do gpu_job_agrees "$name" "sjoule-$(<"$name.id").json"; done
    for name in "${CPU_JOBS[@]}" "${GPU_JOBS[@]}"; do
        has "$name.out" "^Job $(<"$name.id") $name +alice / chem +$ENDED_WELL in "
        has "$name.out" '^Energy +[0-9.]+ (J|Wh) .*100% of the run'
        # The text has at least three digits.
        awk '$1 == "Energy" { print $2 * ($3 == "Wh" ? 3600 : 1) }' "$name.out" |
            holds 'near($file[0].energy.joules; 0.005)' --slurpfile file "sjoule-$(<"$name.id").json"
    done
}

@test "jobs lists each job once, with its true figures" {
    as alice sjoule jobs --format json >listed.json
    listed() { jq --arg name "$1" 'map(select(.job.name == $name)) | select(length == 1)[0]' listed.json >"$1.listed.json"; }
    for name in "${CPU_JOBS[@]}" "${GPU_JOBS[@]}"; do listed "$name"; done
    for name in "${CPU_JOBS[@]}"; do cpu_job_agrees "$name" "$name.listed.json"; done
    for name in "${GPU_JOBS[@]}"; do gpu_job_agrees "$name" "$name.listed.json"; done
}

@test "usage adds up the jobs' energy and core-hours" {
    # The test before compares these jobs with the truth. Their energy is in whole joules, and their times in milliseconds.
    as alice sjoule usage --format json | holds '$jobs[0] as $jobs | length == 1 and (.[0] | .account == "chem" and .jobs == ($jobs | length)
        and .joules == ($jobs | map(.energy.joules) | add) and .estimated_kwh == 0
        and (.core_hours | near($jobs | map(.job.cpus * .job.elapsed_seconds) | add / 3600; 0.001)))' --slurpfile jobs jobs.json
    holds_in jobs.json 'map(.job.cpus) | add == 4 * $cores + 4' --argjson cores "$(sinfo -h -n n1 -o %c)"
}

@test "a finished job keeps its count of GPUs, and usage has its GPU-hours" {
    holds_in jobs.json 'sort_by(.job.name) | map([.job.name, .job.gpus]) ==
        [["burst-4", 1], ["burst-9", 1], ["hot-gpu", 1], ["long", 0], ["short", 0], ["warm-gpu", 1], ["wide", 0]]'
    as alice sjoule usage --format json |
        holds '.[0].gpu_hours | near($jobs[0] | map(.job.gpus * .job.elapsed_seconds) | add / 3600; 0.001)' --slurpfile jobs jobs.json
}

# It comes last, since the tests above count the jobs.
@test "a suspension that falls between two samples lasts as long as Slurm says" {
    job=$(submit -w n1 --energy-report=json --wrap 'touch may-suspend; until [ -e resumed ]; do sleep 0.2; done')
    PAUSE_SECONDS=0.1 eventually test -e may-suspend
    # Samples are at multiples of 10 s, and Slurm freezes a job 2 s after it suspends it.
    is_second() { ((EPOCHSECONDS % 10 == $1)); }
    PAUSE_SECONDS=0.1 eventually is_second 0
    scontrol suspend "$job"
    began=$EPOCHREALTIME
    PAUSE_SECONDS=0.1 eventually is_second 8
    scontrol resume "$job"
    ended=$EPOCHREALTIME
    touch resumed
    eventually test -s "sjoule-$job.json"
    holds_in "sjoule-$job.json" '.job.suspended_seconds - ($ended - $began) | fabs < 0.5' --argjson began "$began" --argjson ended "$ended"
}
