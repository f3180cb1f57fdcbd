#!/usr/bin/env bash
# site-speed.sh BUILD [JOBS]: the time of `sjoule site` for a made-up year of about so many jobs.
# It fails if a lever is unknown, or if a command that the plan gives does not run.
set -euo pipefail
build=$(realpath "$1") jobs=${2:-1000000}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
touch sjoule.toml
export SJOULE_CONFIG=$work/sjoule.toml HOME=$work TZ=UTC PATH=$build/bin:$PATH

"$build/bench/savings-plan" dump "$jobs" >year.txt
"$build/bench/savings-plan" grid >grid.csv
/usr/bin/time -f "$(grep -c '[.]batch|\|[.]0|' year.txt) jobs: %e s, of which %U s of CPU time, and %M KiB" \
    sjoule site --sacct year.txt --intensity grid.csv --format json >site.json
jq -e '.savings | length == 6 and all(.kwh != null)' site.json >/dev/null

# The commands are tried on a smaller year, since `sjoule simulate` replays every job.
"$build/bench/savings-plan" dump 10000 >year.txt
sjoule site --sacct year.txt --intensity grid.csv --format json | jq -r '.savings[].command' >commands
while read -r command; do
    bash -c "$command" </dev/null >/dev/null || { echo "This does not run: $command" >&2 && exit 1; }
done <commands
