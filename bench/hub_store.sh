# shellcheck shell=bash
# For the benchmarks that fill the store of the cluster's hub.
# shellcheck source=bench/processes.sh
source "$(dirname "${BASH_SOURCE[0]}")/processes.sh"

# Or the hub would be thinning a year's series during the measurements.
printf '[retention]\nthin_after = "400d"\n' >/etc/sjoule/sjoule.toml.d/keep.toml

in_store() { runuser -u sjoule -- sqlite3 -cmd '.timeout 30000' hub/sjoule.db "$1"; }

# With the threads that have ended.
hub_cpu_seconds() { awk -v hz="$(getconf CLK_TCK)" '{ print ($14 + $15) / hz }' "/proc/$(<hub.pid)/stat"; }

# A hub that has just started checks its whole store, and adds up past days.
hub_is_idle() {
    local before
    before=$(hub_cpu_seconds)
    sleep 1
    awk -v before="$before" -v after="$(hub_cpu_seconds)" 'BEGIN { exit after - before > 0.03 }'
}

start_hub() {
    chown -R sjoule hub
    cluster-ctl start hub
    until_true sjoule nodes
}

# The hub adds up the latest day first, so it has finished when it has the first. KIND is 0 for jobs and 2 for the ledger.
has_added_up() {
    local first='SELECT min(last_time) FROM job_summaries'
    (($1 == 0)) || first='SELECT min(start_time) FROM node_ledger WHERE grain = 0'
    (($(in_store "SELECT count(basis) FROM day_totals WHERE kind = $1 AND day = ($first) / 86400000 * 86400000") == 1))
}
