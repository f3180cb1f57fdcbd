#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load cluster

# Slurm's shortest limit is a minute, so these jobs share one.
@test "a job that ends just inside its limit completes with agent and hub hung, and one that times out is reported" {
    cat >just-inside.sh <<'TEXT'
#!/bin/bash
start=$(SLURM_TIME_FORMAT=%s squeue -h -j "$SLURM_JOB_ID" -o %S)
sleep $((start + 50 - EPOCHSECONDS))
touch nearly-over
sleep "$(awk -v start="$start" -v now="$EPOCHREALTIME" 'BEGIN { print start + 58.5 - now }')"
TEXT
    signal_daemon STOP n1
    without_agent=$(submit -t1 -w n1 --energy-report just-inside.sh)
    with_agent=$(submit -t1 -w n2 --energy-report just-inside.sh)
    dependant=$(submit --dependency "afterok:$without_agent:$with_agent" --wrap true)
    too_long=$(submit -t1 -w n2 --energy-report --wrap 'sleep 600')
    eventually test -e nearly-over
    signal_daemon STOP hub

    eventually slurm_says "$dependant" 'COMPLETED|0:0'
    slurm_says "$without_agent" 'COMPLETED|0:0'
    slurm_says "$with_agent" 'COMPLETED|0:0'
    has_report "$with_agent.out"
    eventually has "$without_agent.out" "no energy report yet.*sjoule report $without_agent"

    restore_daemons
    finish "$too_long"
    has_report "$too_long.out"
    holds '.job.state == "TIMEOUT" and .time.limit_seconds == 60 and .time.efficiency >= 0.98' <"$too_long.json"
    no_node_is_drained
}
