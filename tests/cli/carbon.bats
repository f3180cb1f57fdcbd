#!/usr/bin/env bats
# when, simulate and the carbon of dumps, with no hub and no Slurm.
load ../support/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD XDG_CACHE_HOME=$PWD/cache SJOULE_CONFIG=$PWD/sjoule.toml TZ=UTC
    echo "agent.run_dir = '$PWD'" >sjoule.toml
    printf '%s\n' time,intensity 2026-10-24T20:00Z,400 2026-10-24T22:00Z,100 2026-10-25T00:00Z,300 2026-10-25T01:00Z,50 \
        2026-10-25T02:00Z,400 2026-10-25T06:00Z,400 >grid.csv
    printf '%s\n' 'JobID|User|Account|State|Submit|Start|End|Timelimit|AllocCPUS|NNodes|NodeList|ConsumedEnergyRaw' \
        '1|ada|chem|COMPLETED|2026-10-24T21:00:00|2026-10-24T21:00:00|2026-10-24T23:00:00|02:00:00|128|1|n1|7200000' \
        '2|lin|chem|COMPLETED|2026-11-01T00:00:00|2026-11-01T00:00:00|2026-11-01T01:00:00|02:00:00|128|1|n1|3600000' >jobs.txt
}

teardown() { [[ -z ${server:-} ]] || kill "$server"; }

when() { sjoule when --intensity grid.csv --now 2026-10-24T20:00Z "$@"; }

@test "when gives the cleanest start, its saving and a chart" {
    when --time 2h --delay 8h --format json |
        holds '.start == "2026-10-24T22:00:00Z" and .mean_intensity == 100 and .now_intensity == 400 and .saving == 0.75'
    when --time 2h --delay 90m --format csv >out
    has out '^2026-10-24T21:30:00Z,175,400,'
    TZ=Europe/Berlin when --time 2h --delay 8h >out
    has out '^Start +2026-10-25 00:00 UTC\+02:00, in 2h$'
    has out '75% less than 400 g/kWh if it starts now'
    has out '^the job +\^+$'
    has out '.{81}' 0
}

@test "the value for --begin is in local time, or relative in the hour that comes twice" {
    [[ $(TZ=Europe/Berlin when --time 2h --format begin) == 2026-10-25T00:00:00 ]]
    [[ $(TZ=Europe/Berlin when --time 1h --format begin) == now+18000 ]]
}

@test "when exits 1 if the forecast is shorter than the job, and 2 for a wrong call" {
    run -1 --separate-stderr when --time 15h
    # shellcheck disable=SC2154 # bats sets it.
    [[ -z $output && $stderr == *"the forecast is shorter than the job: it reaches 14h ahead"* ]]
    run -1 sjoule when --time 1h
    [[ $output == *"no source of intensities is set"* ]]
    run -2 when --time soon
    run -2 when --time 0
    run -2 sjoule when --time 1h --provider energy-charts
    [[ $output == *"needs a country"* ]]
}

@test "when asks the configured service once, and no other command asks it" {
    node "$BATS_TEST_DIRNAME/../support/neso.js" &>/dev/null 3>&- &
    server=$!
    eventually test -s neso.port
    printf '[carbon]\nprovider = "neso"\nurl = "http://127.0.0.1:%s"\n' "$(<neso.port)" >>sjoule.toml
    for _ in 1 2; do sjoule when --time 1h --delay 30h --region OX1 --format json | holds '.mean_intensity == 100'; done
    sjoule usage --sacct jobs.txt --format json | holds '.[0].carbon_grams == null'
    sjoule run --format json -o run.json -- true
    run -1 sjoule simulate --sacct jobs.txt --cpus 4
    has neso.log .
    has neso.log '/fw48h/postcode/OX1$'
}

@test "a dump's jobs get carbon from a file, and those outside it are counted as missing" {
    sjoule report 1 --sacct jobs.txt --format json | holds '.carbon.grams == null'
    sjoule report 1 --sacct jobs.txt --intensity grid.csv --format json | holds '.carbon | .grams == 500 and .mean_intensity == 250'
    printf '[carbon]\nprovider = "file"\nfile = "%s"\npue = 1.2\n' "$PWD/grid.csv" >>sjoule.toml
    sjoule usage --sacct jobs.txt --format json | holds '.[0] | .carbon_grams == 600 and .jobs_without_carbon == 1'
    sjoule usage --sacct jobs.txt | tr -s '\n ' ' ' >out
    has out '600 g CO2e, at a mean of 250 g/kWh as the jobs ran and a PUE of 1.2.*carbon for 1'
}

@test "the parts of a job have the carbon of their own hours, and a named file must serve" {
    usage() { sjoule usage --sacct jobs.txt --intensity grid.csv --format json "$@"; }
    usage --by hour --until 2026-10-30 | holds 'map(.carbon_grams | round) == [400, 100]'
    usage --until 2026-10-24T22:00 | holds '.[0] | (.carbon_grams | near(400; 1e-6)) and (.mean_intensity | near(400; 1e-6))'
    run -1 sjoule usage --sacct jobs.txt --intensity absent.csv
    sed -i s/2026-/2020-/ grid.csv
    run -0 usage
    [[ $output == *"no job is known to have run from 2020-10-24T20:00:00Z"* ]]
}

@test "run counts carbon by a constant" {
    printf '[carbon]\nprovider = "constant"\nintensity = 360\n' >>sjoule.toml
    sjoule run --format json -o run.json -- sleep 1
    holds_in run.json '.energy.joules > 0 and (.carbon.grams * 1e4 | round) == .energy.joules'
}

@test "simulate reads a dump or SWF, and says what it needs" {
    sjoule simulate --sacct jobs.txt --until 2026-10-30 --nodes 1 --delay 8h --forecast-error 0 --intensity grid.csv --format json |
        holds 'map(.strategy) == ["no-delay", "each-for-itself", "planner", "bound"] and map(.job_grams) == [500, 200, 200, 200]'
    run -1 sjoule simulate --sacct jobs.txt --nodes 1 --intensity grid.csv
    [[ $output == *"there is none for 2026-10-25T10:00:00Z"*"--start DATE"* ]]

    echo '1 72000 0 7200 100 -1 -1 100 7200 -1 1 1 1 1 1 -1 -1 -1' >jobs.swf
    run -1 sjoule simulate --swf jobs.swf --cpus 100 --intensity grid.csv
    [[ $output == *"has no UnixStartTime"* ]]
    sjoule simulate --swf jobs.swf --cpus 100 --intensity grid.csv --start 2026-10-24 --forecast-error 0 >out
    has out "^sjoule's planner +120 g +75.0% "
    run -2 sjoule simulate --swf jobs.swf --cpus 100 --load 30%
}

# Two nodes of 4 CPUs. One job runs from 0:00 to 1:00 on the first, and one is submitted for both at 2:00.
two_jobs() {
    printf '; MaxProcs: 8\n; MaxNodes: 2\n' >jobs.swf
    printf '%s -1 -1 -1 -1 -1 1 -1 -1 -1 0 -1 -1 -1\n' '1 0 -1 3600 4' '2 7200 -1 3600 8' >>jobs.swf
}

@test "simulate replays power-down without intensities, in every format" {
    two_jobs
    asleep() { sjoule simulate --swf jobs.swf --power-down 15m --boot 6m --shutdown 0 --idle-watts 25 --off-watts 2.5 --boot-watts 75 "$@"; }
    # A node draws 100 W idle, 10 W off and 300 W in a boot. Always up, 3.2 hours are idle until 3:06.
    # With power-down, 0.5 hours are idle, 2.5 are off and 0.2 are boots: 135 Wh in place of 320 Wh.
    asleep --format json | holds '(.[0] | .strategy == "no-delay" and .idle_kwh == 0.32 and .job_grams == null) and
        (.[1] | .strategy == "power-down" and .idle_kwh == 0.135 and .idle_saving == 0.578125 and .boots == 2 and
                .mean_wait_seconds == 180 and .suspend_seconds == 900 and .recommended_suspend_seconds == 300)'
    asleep --format csv >out
    has out '^power-down,,,,,180,360,.*,simulated,0.072,0.135,0.578125,[0-9.]+,2,900,300'
    asleep >out
    has out '^15m +135 Wh +57.8% +47.2% +2 +\+3m +\+6m$'
    has out '^Advice +Set SuspendTime=300 in slurm.conf'
    has out 'Each node is taken to have 4 CPUs'
    asleep --start 2026-10-24 --intensity 1000 --format json |
        holds 'map(.strategy)[:7] == ["no-delay", "each-for-itself", "planner", "bound", "power-down", "planner-power-down", "suspend-times"]
            and .[0].cluster_grams == 392 and .[4].cluster_grams == 207'
}

@test "simulate refuses power-down options that make no sense, and intensities that were asked for must serve" {
    two_jobs
    for wrong in '--boot 4m' '--power-down soon' '--power-down 900' '--power-down 15m --boot 2d' '--strategy power-down' '--strategy best'; do
        read -ra words <<<"$wrong"
        run -2 sjoule simulate --swf jobs.swf "${words[@]}"
    done
    run -1 sjoule simulate --swf jobs.swf --power-down 15m --off-watts 10
    [[ $output == *"more than the 1.8 W of an idle CPU"* ]]
    run -1 sjoule simulate --swf jobs.swf --power-down 15m --start 2020-01-01 --intensity grid.csv
    run -1 sjoule simulate --swf jobs.swf --power-down 15m --start 2020-01-01 --delay 8h
    [[ $output == *"--intensity FILE"* ]]
}

# The arguments are the lines of the header.
swf_with() {
    printf '; %s\n' "$@" >jobs.swf
    printf '%s -1 -1 -1 -1 -1 1 -1 -1 -1 0 -1 -1 -1\n' '1 0 -1 3600 4' '2 600 -1 1800 8' >>jobs.swf
}

@test "simulate takes the size from MaxNodes, unless MaxProcs or a job shows that nodes are larger" {
    simulated() { sjoule simulate --swf jobs.swf --intensity 200 --start 2022-01-03 --format json; }
    swf_with 'MaxNodes: 8'
    simulated | holds '.[0].size == 8 and .[0].jobs == 2'
    swf_with 'MaxNodes: 8' 'MaxProcs: 32'
    simulated | holds '.[0].size == 32'
    swf_with 'MaxNodes: 4'
    run -1 simulated
    [[ $output == *"give the cluster's size"* ]]
}

@test "simulate dates a trace in the time zone that it states" {
    # The trace begins at 22:00 UTC on the 24th, which is midnight on the 25th in Stockholm.
    grams() { sjoule simulate --swf jobs.swf --cpus 12 --delay 0 --format json "$@" | jq '.[0].job_grams'; }
    swf_with 'UnixStartTime: 1792879200'
    at_100=$(grams --intensity 100)
    [[ $(grams --intensity grid.csv) == "$at_100" ]]
    swf_with 'StartTime: Sun Oct 25 00:00:00 CEST 2026'
    [[ $(grams --intensity grid.csv) == "$at_100" ]]
    for zone in 'TimeZoneString: Europe/Stockholm' 'TimeZone: 7200'; do
        swf_with 'StartTime: Sun Oct 25 00:00:00 2026' "$zone"
        [[ $(grams --intensity grid.csv) == "$at_100" ]]
        swf_with 'UnixStartTime: 1792274400' "$zone"
        [[ $(grams --intensity grid.csv --start 2026-10-25) == "$at_100" ]]
    done
}
