#!/usr/bin/env bash
# Inside tools/cluster, with defaults.toml: store-speed.sh BUILD JOBS... times the command line as the store grows to
# each of those sizes. It fails if the year's total is not the energy that was put in.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
first=1000000 stored=0 joules=0
# Or the hub would be thinning a year's series meanwhile.
printf '[retention]\nthin_after = "400d"\n' >/etc/sjoule/sjoule.toml.d/keep.toml

any_report() { sjoule report $((first + (RANDOM * 32768 + RANDOM) % stored)); }
RANDOM=1

echo "| Jobs | Store, MB | \`sjoule --version\`, ms | \`report\` | A year's \`usage --by account\` | \`backup\` |"
echo "|--:|--:|--:|--:|--:|--:|"
for size in "${@:2}"; do
    stop_daemon hub.pid
    joules=$((joules + $("$1/bench/fill-store" $((first + stored)) $((size - stored)))))
    stored=$size
    chown -R sjoule hub
    cluster-ctl start hub
    until_true sjoule nodes
    year=(sjoule usage --by account --since 365d)
    "${year[@]}" --format json | jq -e --argjson joules "$joules" 'map(.joules) | add / $joules - 1 | fabs < 1e-6' >/dev/null
    row="| $size | $(($(stat -c %s hub/sjoule.db) / 1000000))"
    row+=" | $(timed 51 sjoule --version)"
    row+=" | $(timed 201 any_report)"
    row+=" | $(timed 9 "${year[@]}")"
    row+=" | $(timed 1 sjoule-hub backup backup.db 2>/dev/null | cut -d ' ' -f 1)"
    echo "$row |"
done
