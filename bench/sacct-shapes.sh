#!/usr/bin/env bash
# sacct-shapes.sh BUILD [ROWS]: the CPU time of each command that reads a dump, on dumps that are lopsided in one way
# each. It prints how many times as long ROWS rows take as a tenth of them, and fails if a command does.
set -euo pipefail
sjoule=$1/bin/sjoule rows=${2:-100000}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
touch "$work/sjoule.toml"
export SJOULE_CONFIG=$work/sjoule.toml HOME=$work TZ=UTC LC_ALL=C
TIMEFORMAT='%U %S'

# dump SHAPE ROWS. It writes the dump's core-hours to the file `hours`.
dump() {
    gawk -v shape="$1" -v rows="$2" -v hours="$work/hours" '
    function stamp(seconds) { return strftime("%Y-%m-%dT%H:%M:%S", 1767225600 + seconds, 1) }
    BEGIN {
        OFS = "|"
        print "JobID|JobName|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|Timelimit|AllocCPUS|NNodes|NodeList|TotalCPU|ReqMem|MaxRSS|ConsumedEnergyRaw|WorkDir"
        for (i = 0; i < rows; i++) {
            id = 1000 + i; name = "run"; user = "ann"; account = "chem"; partition = "main"; folder = "/work"
            state = i % 7 ? "COMPLETED" : "FAILED"; node = "n" i % 500; start = 10 * i; elapsed = 600 + i % 900
            if (shape == "array") id = "1000_" i
            if (shape == "arrays") id = 1000 + int(i / 4) "_" i % 4
            if (shape == "steps") { id = i ? "1000." i - 1 : 1000; node = "n0"; if (i) user = partition = ""; else elapsed = 10 * rows + 1500 }
            if (shape == "attempts") { id = 1000; state = "REQUEUED"; start = 2 * i; elapsed = 1 }
            if (shape == "components") id = "1000+" i
            if (shape == "users") { user = "user" i; account = "project" int(i / 2) }
            if (shape == "names") { name = sprintf("%c%c%c%c", 97 + i % 26, 97 + int(i / 26) % 26, 97 + int(i / 676) % 26, 97 + int(i / 17576) % 26); folder = "/work/" name }
            if (shape == "workflow") { name = "nf-STEP" i % 50 "_(" i ")"; folder = sprintf("/work/work/%02x/%030x", i % 256, i) }
            if (shape == "node") { node = "n0"; start = i % 600 }
            if (shape == "nodes") node = "rack" i "n1"
            print id, name, user, account, partition, state, stamp(start), stamp(start), stamp(start + elapsed), elapsed,
                  "UNLIMITED", 4, 1, node, "00:01", "8G", user == "" ? "1000K" : "", 100 * elapsed, folder
            if (user != "") sum += 4 * elapsed / 3600
        }
        printf "%.6f\n", sum >hours
    }' >"$work/dump.txt"
}

commands=('jobs --limit 0' 'jobs --format json' 'usage --by user --format json' advise workflow site)
shapes=${SHAPES:-array arrays steps attempts components users names workflow node nodes}
printf '| Dump | %s |\n|---|%s\n' 'List | JSON | usage | advise | workflow | site' '--:|--:|--:|--:|--:|--:|'
for shape in $shapes; do
    rm -f "$work"/*.times
    for count in $((rows / 10)) "$rows"; do
        dump "$shape" "$count"
        for place in "${!commands[@]}"; do
            read -ra words <<<"${commands[place]}"
            sink=/dev/null
            [[ ${words[0]} != usage ]] || sink=$work/usage.json
            { time "$sjoule" "${words[@]}" --sacct "$work/dump.txt" >"$sink" 2>"$work/errors"; } 2>>"$work/$place.times" ||
                { echo "$shape: sjoule ${commands[place]} failed" >&2 && cat "$work/errors" >&2 && exit 1; }
        done
        gawk -v hours="$(<"$work/hours")" 'match($0, /"core_hours":([^,]+)/, found) { sum += found[1] }
            END { exit (sum / hours - 1) ^ 2 > 1e-12 }' "$work/usage.json" ||
            { echo "$shape: sjoule's core-hours are not the dump's $(<"$work/hours")" >&2 && exit 1; }
    done
    printf '| %s |' "$shape"
    for place in "${!commands[@]}"; do
        awk '{ tenth = all; all = $1 + $2 } END { printf " %.2f s (%.0f) |", all, all / tenth }' "$work/$place.times"
    done
    echo
done
