#!/usr/bin/env bats
# Flexible jobs on real Slurm, with its Lua hook. A slot at 900 s or later outlasts the test.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load carbon

@test "with no forecast, a job is let go at once" {
    printf 'time,intensity\n2020-01-01T00:00Z,400\n2020-01-01T01:00Z,100\n' >"$INTENSITIES"
    job=$(flexible)
    finish "$job"
    says "$job" 'not delayed: there was no forecast'
}

@test "a flexible job waits for the clean slot and starts in it, and an ordinary one does not wait" {
    grid 0:400 25:100 200:400
    job=$(flexible)
    has sbatch.err "may wait for cleaner electricity, until 20[0-9-]+ [0-9:]+ [A-Z]+ at the latest"
    eventually is_planned_for "$job" 25
    says "$job" 'Delay It waits for cleaner electricity until .* Expected: 100 g/kWh against [0-9]+ g/kWh at submission, about .* less'
    ordinary=$(submit --time 1 --wrap 'sleep 1')
    finish "$ordinary"
    holds_in "$ordinary.json" '.carbon.plan == null and (.job.start | fromdate) - (.job.submit | fromdate) < 15'

    finish "$job"
    started_after "$job" 25
    holds_in "$job.json" '.job.state == "COMPLETED" and .carbon.plan == "waited" and .carbon.mean_intensity == 100'
    holds_in "$job.json" '(.energy.joules / 3.6e6 * 1.5) as $kwh | .carbon | (.grams | near($kwh * 100; 1e-6))
        and (.intensity_at_submit | near(400; 1e-6)) and (.saved_grams | near($kwh * 300; 1e-6))'
    says "$job" 'which saved [0-9.]+ m?g \(75%\) against starting at submission, at 400 g/kWh'
    sjoule usage --format json | holds '.[0].saved_grams | near($saved; 0.2)' --argjson saved "$(jq .carbon.saved_grams "$job.json")"
}

@test "with the hub killed, a planned job starts at its time and a new one when its hold is over" {
    grid 0:400 25:100 200:400
    planned=$(flexible)
    eventually is_planned_for "$planned" 25
    signal_daemon KILL hub
    unplanned=$(flexible)
    eventually slurm_says "$planned" 'COMPLETED|0:0'
    eventually slurm_says "$unplanned" 'COMPLETED|0:0'
    cluster-ctl start hub
    finish "$planned"
    started_after "$planned" 25
    eventually plan_is "$planned" waited
    eventually plan_is "$unplanned" not-planned
}

@test "a job follows the forecast across a restart of the hub, and is let go when now is cleanest" {
    grid 0:400 900:100 1200:400
    job=$(flexible)
    eventually is_planned_for "$job" 900
    signal_daemon TERM hub
    grid 0:400 900:100 1200:50 1500:400 3700:1
    cluster-ctl start hub
    eventually is_planned_for "$job" 1200
    grid 0:20 900:100
    finish "$job"
}

@test "with no gain, a job is let go at once" {
    grid 0:400 900:399
    job=$(flexible)
    finish "$job"
    says "$job" 'not delayed: no later start would have saved enough'
}

@test "a file that goes bad moves no planned job, and doctor names its line" {
    grid 0:400 900:100 1200:400
    job=$(flexible)
    eventually is_planned_for "$job" 900
    echo "$(at 90000),lots" >>"$INTENSITIES"
    hub_has_looked
    is_planned_for "$job" 900
    run -1 sjoule doctor --format json
    holds 'any(.check == "carbon" and .status == "problem" and (.detail | contains("line 7")))' <<<"$output"
}

@test "jobs that need the whole partition do not pile into one slot, and an array moves as one" {
    grid 0:400 900:100 960:400 1200:150 1260:400 1500:200 1560:400
    # Earlier tests' ordinary jobs would count as the partition's usual load.
    signal_daemon TERM hub
    cluster-ctl start hub
    first=$(as bob sbatch --parsable --carbon-delay=1h --time 1 --nodes 2 --exclusive --wrap true)
    eventually is_planned_for "$first" 900
    array=$(as bob sbatch --parsable --carbon-delay=1h --time 1 --array 1-2 --exclusive --wrap true)
    eventually is_planned_for "$array" 1200
    third=$(as bob sbatch --parsable --carbon-delay=1h --time 1 --nodes 2 --exclusive --wrap true)
    eventually is_planned_for "$third" 1500
    is_planned_for "$first" 900
    [[ $(squeue --noheader | wc -l) == 3 ]]
}

@test "interactive jobs, and those with a begin or deadline of their own, are left alone and told so" {
    grid 0:400 900:100 1200:400
    run -0 as alice srun --carbon-delay=1h true
    [[ $output == *"does not apply to this job, since it is interactive"* ]]
    begun=$(flexible --begin "$(date -d "@$((T0 + 2000))" +%FT%T)")
    by_option=$(flexible --deadl now+2hours)
    printf '#!/bin/sh\n#SBATCH --time=1 --deadline=now+2hours\n#SBATCH --carbon-delay=1h\ntrue\n' >deadline.sh
    in_script=$(submit deadline.sh 2>>sbatch.err)
    parts=$(flexible : --ntasks 1)
    has sbatch.err 'a --begin of its own'
    has sbatch.err 'it has a --deadline' 2
    has sbatch.err 'it is heterogeneous'
    for job in "$by_option" "$in_script" "$parts"; do finish "$job"; done
    begins_at "$begun" 2000
    job_has "$begun" '.carbon.plan == null'
}

@test "a user's later start, deadline, hold and dependency are respected" {
    grid 0:400 900:100 1200:400
    changed=$(flexible)
    hurried=$(flexible)
    held=$(flexible --hold)
    follower=$(flexible --dependency "afterok:$held")
    for job in "$changed" "$hurried" "$held" "$follower"; do eventually is_planned_for "$job" 900; done
    as alice scontrol update "JobId=$changed" "StartTime=$(date -d "@$((T0 + 2000))" +%FT%T)"
    scontrol update "JobId=$hurried" Deadline=now+10minutes
    finish "$hurried"
    eventually plan_is "$changed" changed

    grid 0:20 900:100
    eventually plan_is "$held" waited
    eventually plan_is "$follower" waited
    # Now they are eligible, so not even a far cleaner slot moves them.
    grid 0:400 900:1 1200:400
    hub_has_looked
    begins_at "$changed" 2000
    reason_is "$held" JobHeldUser
    eventually reason_is "$follower" Dependency
    as alice scontrol release "$held"
    finish "$follower"
}

@test "a job from inside a flexible one does not inherit its delay, and a bad delay is refused" {
    grid 0:100
    outer=$(submit --carbon-delay=1h --export NONE --wrap true 2>sbatch.err)
    has sbatch.err 'may wait'
    outer=$(submit --carbon-delay=1h --wrap 'srun true; sbatch --wrap true')
    finish "$outer"
    has "$outer.out" 'Submitted batch job'
    has "$outer.out" sjoule 0
    run ! submit --carbon-delay=soon --wrap true
    [[ $output == *"'soon' is not a duration"* ]]
}

@test "a site's default delays a partition's jobs, 0 opts out, and a broken setting rejects no job" {
    grid 0:400 900:100 1200:400
    cp /etc/slurm/job_submit.lua hook.lua
    # Slurm loads the script again when its time has changed.
    sed 's/partition_hours = {}/partition_hours = { main = 1 }/' hook.lua >/etc/slurm/job_submit.lua
    touch -d '+1 minute' /etc/slurm/job_submit.lua
    job=$(submit --time 1 --wrap true 2>sbatch.err)
    has sbatch.err "the site's default; --carbon-delay=0 opts out"
    eventually is_planned_for "$job" 900
    finish "$(submit --carbon-delay=0 --wrap true)"
    run -0 as alice srun true
    [[ $output != *sjoule* ]]

    sed 's/partition_hours = {}/partition_hours = { main = "soon" }/' hook.lua >/etc/slurm/job_submit.lua
    touch -d '+2 minutes' /etc/slurm/job_submit.lua
    finish "$(submit --wrap true)"
    mentions 'sjoule: .*the job is not delayed' <log/slurmctld.log
}
