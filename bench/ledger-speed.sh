#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: ledger-speed.sh BUILD NODES [SECONDS] gives the store a year's ledger of that many
# nodes. It times the reports at jobs' ends, alone and while eight users keep running `sjoule nodes --since 365d`.
# It fails if any of those users is refused, or gets a wrong total.
set -euo pipefail
# shellcheck source=bench/hub_store.sh
source "$(dirname "$0")/hub_store.sh"
nodes=$2 seconds=${3:-30} quarters=$((364 * 96))

# Each node draws 400 W. Its books end ten hours ago.
stop_daemon hub.pid
in_store "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    CREATE TEMP TABLE names AS WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < $nodes)
        SELECT printf('node%05d', i) AS node FROM n;
    WITH RECURSIVE q(i, t) AS (VALUES (1, $(((EPOCHSECONDS / 900 - 40 - quarters) * 900000)))
        UNION ALL SELECT i + 1, t + 900000 FROM q WHERE i < $quarters)
    INSERT INTO node_ledger SELECT 0, t, node, t, t + 900000, 270000000000, 81000000000, 9000000000, 0, 900000000, 90000000000,
        200000000000, 40000000000, NULL, 120000000000, 900000000 FROM q CROSS JOIN names" >/dev/null
start=$SECONDS
start_hub
until_true has_added_up 2
echo "Adding up the days took $((SECONDS - start)) s."

# The simulated agents add a little.
year_of() {
    setpriv --reuid "$1" --regid 65534 --clear-groups sjoule nodes --since 365d --format json |
        jq -e --argjson joules $((nodes * quarters * 360000)) '.[0].meter_joules / $joules - 1 | . >= 0 and . < 1e-3' >/dev/null
}

keep_asking() {
    until [[ -e enough ]]; do
        year_of "$1"
        echo >>answers.txt
    done
}

reports() { "$1/bench/hub-load" 100 "$seconds" 0 | grep 'end-of-job report' | tail -1 | cut -c 22-; }

echo "One \`nodes --since 365d\` takes $(timed 9 year_of 50000) ms."
echo "| Other users | End-of-job report |"
echo "|---|---|"
alone=$(reports "$1")
echo "| None | $alone |"
stop_daemon hub.pid
# The same simulated agents come again, so the store must forget them.
lately=$(((EPOCHSECONDS - 4 * 86400) * 1000))
in_store "$(printf 'DELETE FROM %s; ' agent_epochs journal series_blocks step_usage job_quarters node_usage job_summaries unsummarised)
    DELETE FROM node_ledger WHERE grain IN (0, 1) AND start_time > $lately AND node LIKE 'sim%'; DELETE FROM day_totals WHERE day > $lately"
start_hub
users=()
for uid in {50001..50008}; do
    keep_asking "$uid" &
    users+=($!)
done
beside=$(reports "$1")
touch enough
for user in "${users[@]}"; do wait "$user"; done
echo "| Eight, who got $(wc -l <answers.txt) answers | $beside |"
