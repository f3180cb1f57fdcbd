#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: store-speed.sh BUILD JOBS... times the command line as the store grows to
# each of those sizes. It fails if the year's total is not the core-hours that were put in.
set -euo pipefail
# shellcheck source=bench/hub_store.sh
source "$(dirname "$0")/hub_store.sh"
first=1000000 stored=0 core_seconds=0
RANDOM=1

any_report() { sjoule report $((first + (RANDOM * 32768 + RANDOM) % stored)); }
# The made-up users have no logins, and the hub knows their jobs by uid.
any_users_month() { setpriv --reuid $((50001 + RANDOM % 2000)) --regid 65534 --clear-groups sjoule jobs --since 30d; }
has_all_hours() { "$@" --format json | jq -e --argjson seconds "$core_seconds" 'map(.core_hours) | add * 3600 / $seconds - 1 | fabs < 1e-6' >/dev/null; }

echo "| Jobs | Store, MB | \`sjoule --version\` | \`report\` | A user's month | A year's \`usage --by account\` | The same, job by job | Adding up the days |"
echo "|--:|--:|--:|--:|--:|--:|--:|--:|"
for size in "${@:2}"; do
    stop_daemon hub.pid
    core_seconds=$((core_seconds + $("$1/bench/fill-store" $((first + stored)) $((size - stored)) 10)))
    stored=$size start=$SECONDS
    start_hub
    until_true has_added_up 0
    adding_up=$((SECONDS - start))
    year=(sjoule usage --by account --since 365d)
    # The totals of days cannot answer a filter on states.
    by_job=("${year[@]}" --state 'completed,running')
    has_all_hours "${year[@]}"
    has_all_hours "${by_job[@]}"
    any_users_month | grep -c COMPLETED >/dev/null
    row="| $size | $(($(stat -c %s hub/sjoule.db) / 1000000))"
    row+=" | $(timed 51 sjoule --version) | $(timed 201 any_report) | $(timed 101 any_users_month)"
    row+=" | $(timed 9 "${year[@]}") | $(timed 1 "${by_job[@]}" | cut -d ' ' -f 1)"
    echo "$row | $adding_up s |"
done
