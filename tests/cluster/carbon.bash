# shellcheck shell=bash
# For the carbon suites. Each test writes its own intensities, whose times count from $T0.
load cluster

INTENSITIES=/etc/sjoule/intensity.csv

# grid SECONDS:INTENSITY...: each holds from that many seconds after $T0. The last lasts for a day.
grid() {
    local slot last=${*: -1}
    T0=${T0:-$(date +%s)}
    {
        echo time,intensity
        for slot in "-3600:${1#*:}" "$@" "86400:${last#*:}"; do echo "$(at "${slot%:*}"),${slot#*:}"; done
    } >"$INTENSITIES.new"
    mv "$INTENSITIES.new" "$INTENSITIES"
}

at() { date -u -d "@$((T0 + $1))" +%FT%TZ; }

# flexible [SBATCH_ARGUMENT...]
flexible() { submit --carbon-delay=1h --time 1 --wrap 'sleep 2' "$@" 2>>sbatch.err; }

begin_of() { SLURM_TIME_FORMAT=%s squeue --noheader --jobs "$1" --Format EligibleTime | sed -n 1p | tr -d ' '; }
begins_at() { [[ $(begin_of "$1") == $((T0 + $2)) ]]; }
is_planned_for() { job_has "$1" ".carbon | .plan == \"waiting\" and .planned_start == \"$(at "$2")\"" && begins_at "$1" "$2"; }
plan_is() { job_has "$1" ".carbon.plan == \"$2\""; }
started_after() { holds_in "$1.json" "(.job.start | fromdate) >= $((T0 + $2))"; }
says() { sjoule report "$1" | tr -s '\n ' ' ' | mentions -E "$2"; }
reason_is() { [[ $(squeue --noheader --jobs "$1" --format %r) == "$2" ]]; }

# The hub has seen the queue as it is now, and has acted on it.
hub_has_looked() {
    local job
    for _ in 1 2; do
        job=$(submit --hold --wrap true)
        eventually job_has "$job" '.job.state == "PENDING"'
        scancel "$job"
    done
}

teardown() {
    kill -CONT "$(pid_of hub)" 2>/dev/null || cluster-ctl start hub
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || { date +%s && squeue --Format JobID,State,Reason,EligibleTime && tail log/hub.log; } || true
    scancel --partition main
    rm -f sbatch.err
    eventually queue_is_empty
    eventually sjoule jobs
}
