#!/usr/bin/env bats
# --energy-save on real Slurm, with simulated devices that obey their settings.
# shellcheck disable=SC2016 # Single quotes hold jq's variables, and those of the jobs' shells.
load saving

true_slowdown() { sed -n 's/^slowdown //p' "$1.out"; }

@test "a job is slowed within its allowance and told what it saved, and its neighbour is not slowed" {
    program="$WORK gpu\$SLURM_JOB_GPUS 1000 50 --marks --clock-share 0.6"
    job=$(submit -w n1 --gres gpu:1 --mem 100 --time 10 --energy-save=10% --energy-report --wrap "$program")
    neighbour=$(as bob sbatch --parsable -o %j.out -w n1 --gres gpu:1 --mem 100 --time 10 --wrap "$program")
    eventually is_lowered n1 0
    limit_is "$job" 12:00
    limit_is "$neighbour" 10:00
    PATIENCE_SECONDS=120 finish "$job"
    finish "$neighbour"
    cat "$job.out" "$neighbour.out"
    is_at_full_speed
    has_no_journal

    holds_in "$job.json" '$truth > 0.02 and $truth <= 0.1 and (.saving | .allowed_slowdown == 0.1 and .control == "gpu-clock"
        and .limit_extension_seconds == 120 and (.slowdown // .slowdown_bound) > $truth - 0.02)' --argjson truth "$(true_slowdown "$job")"
    holds_in "$neighbour.json" '$truth < 0.002 and .saving.method == null' --argjson truth "$(true_slowdown "$neighbour")"
    # The two did the same work on the same kind of GPU.
    holds_in "$job.json" '.saving.joules > 0 and .energy.gpu_joules < 0.95 * $other' \
        --argjson other "$(jq .energy.gpu_joules "$neighbour.json")"
    has_report "$job.out"
}

@test "both nodes of a job get the level that the node with the marks chooses" {
    job=$(submit -N 2 --gres gpu:1 --mem 100 --time 10 --energy-save=20% \
        --wrap "srun --overlap sleep 600 & $WORK gpu0 12000 50 --marks --clock-share 0.2")
    # The ceiling is 1185 MHz, so only the tuner goes under that.
    both_are_under_the_ceiling() { is_lowered n1 && (($(clock_of n1 0) < 1170)) && [[ $(clock_of n1 0) == "$(clock_of n2 0)" ]]; }
    PATIENCE_SECONDS=120 eventually both_are_under_the_ceiling
    stop "$job"
    is_at_full_speed
}

@test "a job on whole sockets has their clock lowered" {
    job=$(submit -w n1 -c "$(sinfo -h -n n1 -o %c | head -n 1)" --time 10 --energy-save=20% --wrap "$WORK cpu0 12000 50 --marks --clock-share 0.2")
    cpu_is_lowered() { (($(<n1/sysroot/sys/devices/system/cpu/cpufreq/policy0/scaling_max_freq) < 3000000)); }
    eventually cpu_is_lowered
    stop "$job"
    is_at_full_speed
}

@test "with no progress a GPU gets the ceiling, however the job was submitted" {
    ceiling_is() { [[ $(clock_of n1 0) == "$1" ]]; }
    # 1410 MHz / 1.05 is 1343 MHz, and the next step is 1350 MHz.
    job=$(hold_gpu --energy-save --export=NONE)
    eventually ceiling_is 1350
    eventually job_has "$job" '.saving | .method == "ceiling" and .slowdown_bound <= 0.05 and .joules == null'
    stop "$job"
    is_at_full_speed

    for command in "srun" "salloc"; do
        as alice $command -w n1 --gres gpu:1 --mem 100 -t 10 --energy-save=10% srun --overlap sleep 600 >/dev/null 2>&1 &
        eventually ceiling_is 1290
        stop --user alice
        is_at_full_speed
    done
}

@test "a job that must not be slowed is told why" {
    shared=$(submit -w n2 --mem 100 --time 10 --energy-save --wrap 'sleep 600')
    eventually is_held_back "$shared" save-shared-device
    for case in "--cpu-freq=low save-own-frequency" "--gpu-freq=low save-own-frequency" "--deadline=now+1hour save-time-limit"; do
        job=$(hold_gpu --energy-save "${case% *}")
        eventually is_held_back "$job" "${case#* }"
        is_at_full_speed
        limit_is "$job" 10:00
        scancel "$job"
        eventually left_queue "$job"
    done
}

@test "a step with its own frequency or time limit ends the slowing, and a program's own -t does not" {
    for case in "--gpu-freq=low save-own-frequency" "-t5 save-step-time-limit"; do
        rm -f go
        job=$(submit -w n1 --gres gpu:1 --mem 100 --time 10 --energy-save --wrap \
            "srun true -t 5; until [ -e go ]; do sleep 0.2; done; srun ${case% *} sleep 600")
        eventually is_lowered n1
        touch go
        eventually is_held_back "$job" "${case#* }"
        eventually is_at_full_speed
        stop "$job"
    done
}

@test "a job is not given time that a reservation of its node needs" {
    scontrol create reservation ReservationName=repair StartTime=now+11minutes Duration=10 Users=root Nodes=n1 Flags=maint
    job=$(hold_gpu --energy-save=10%)
    eventually is_held_back "$job" save-time-limit
    scontrol delete ReservationName=repair
    limit_is "$job" 10:00
    is_at_full_speed
}

@test "a job is not given time that a cap on its CPU-minutes would take away" {
    sacctmgr -i modify qos normal set MaxTRESMinsPerJob=cpu=11,mem=5G
    restart_hub_with
    job=$(hold_gpu --energy-save=10%)
    eventually job_has "$job" 'any(.notes[]; test("MaxTRESMinsPerJob for cpu"))'
    limit_is "$job" 10:00
    sacctmgr -i modify qos normal set MaxTRESMinsPerJob=cpu=-1
    restart_hub_with
    eventually is_lowered n1
}

@test "a requeued job gets its own limit back, and can start again under its partition's" {
    partition=$(sinfo -h -n n1 -o %R | head -n 1)
    scontrol update "PartitionName=$partition" MaxTime=10
    job=$(hold_gpu --energy-save=10%)
    eventually is_lowered n1
    limit_is "$job" 12:00
    scontrol requeue "$job"
    eventually limit_is "$job" 10:00
    is_at_full_speed
    restart_now "$job"
    eventually is_lowered n1
    limit_is "$job" 12:00
    scontrol update "PartitionName=$partition" MaxTime=UNLIMITED
}

@test "a bad value stops the submission, and a job does not pass its request on to another" {
    run ! submit --energy-save=5 --wrap true
    [[ $output == *"'5' is not a slowdown. Give a percentage"* ]]
    parent=$(submit --energy-save=10% --wrap 'sbatch --parsable -o /dev/null --wrap "srun true" >child.id; env >parent.env')
    finish "$parent"
    finish "$(<child.id)"
    holds_in "$parent.json" '.saving.allowed_slowdown == 0.1 and .saving.method == "none"'
    holds_in "$(<child.id).json" '.saving.allowed_slowdown == null'
    # A job that is submitted through Slurm's API would find the option there.
    has parent.env 'energy_save' 0
    as alice salloc --energy-save=10% env >shell.env
    has shell.env '^(SLURM_SPANK_)?_SLURM_SPANK_OPTION_sjoule_energy_save' 0
}

@test "a partition's default slows a job that does not opt out" {
    restart_hub_with '[save.partitions]' "$(sinfo -h -n n1 -o %R | head -n 1) = \"5%\""
    opted_out=$(hold_gpu --energy-save=0)
    eventually each_node_has_sent "$opted_out"
    job=$(hold_gpu)
    eventually is_lowered n1 1
    [[ $(clock_of n1 0) == default ]]
    limit_is "$opted_out" 10:00
    stop "$job" "$opted_out"
}

@test "a trial puts each job in an arm, and the site can read it" {
    restart_hub_with '[save]' 'trial_share = 1'
    job=$(hold_gpu --energy-save)
    eventually job_has "$job" '.saving | (.trial == "treated" and .method == "ceiling") or .trial == "control"'
    stop "$job"
    finish "$job"
    sjoule usage --trial >trial.txt
    has trial.txt '^in the trial +(1 +0|0 +1)$'
    has trial.txt 'There are too few jobs'
}

@test "a dry run logs what it would set, and sets nothing" {
    restart_hub_with '[save]' 'dry_run = true'
    job=$(hold_gpu --energy-save)
    eventually has log/n1-sjouled.log "job $job: this is a dry run, which would lower .* from 1410 MHz to 1350 MHz"
    has log/hub.log "job $job: this is a dry run, which would extend its time limit from 10 to 11 minutes"
    is_held_back "$job" save-dry-run
    limit_is "$job" 10:00
    is_at_full_speed
    has_no_journal
}
