#!/usr/bin/env bash
# jobs-speed.sh BUILD [JOBS [RUNS]]: `sjoule jobs --sacct` beside awk summing one column of the same dump, and beside
# reportseff if that is on the PATH or in $REPORTSEFF. It fails unless each format has every job, and CSV and JSON have
# awk's total.
set -euo pipefail
build=$1 jobs=${2:-200000} runs=${3:-5}
reportseff=${REPORTSEFF:-$(command -v reportseff || true)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
touch "$work/sjoule.toml"
export SJOULE_CONFIG=$work/sjoule.toml HOME=$work TZ=UTC LC_ALL=C dump=$work/dump.txt
TIMEFORMAT='%R %U %S'

fail() { echo "$1" >&2 && exit 1; }

# Adds a line of seconds, CPU seconds and peak KiB to NAME.times. The output goes to $sink, or else nowhere.
timed() {
    { time /usr/bin/time -o "$work/peak" -f %M "${@:2}" >"${sink:-/dev/null}" 2>&3; } 3>&2 2>"$work/time"
    awk -v peak="$(<"$work/peak")" '{ print $1, $2 + $3, peak }' "$work/time" >>"$work/$1.times"
}

median() { sort -g -k "$2" "$work/$1.times" | awk -v column="$2" '{ all[NR] = $column } END { print all[int((NR + 1) / 2)] }'; }

# reportseff only asks Slurm. This sacct prints rows that were prepared before, so that Slurm's time is on neither side.
mkdir "$work/bin"
printf '#!/bin/sh\n' >"$work/bin/scontrol"
cat >"$work/bin/sacct" <<'END'
#!/usr/bin/env bash
[[ $1 != --helpformat ]] || { head -1 "$dump" | tr '|' ' ' && echo AdminComment JobIDRaw REQMEM && exit; }
grep -oP -- '--format=\K\S+' <<<"$*" >"$dump.columns"
exec cat "$dump.rows"
END
chmod +x "$work"/bin/*

# It has no JSON, and its CSV is its text with commas. Each format runs once, since a run takes half a minute.
time_reportseff() {
    local call=(env PATH="$work/bin:$PATH" "$reportseff" --no-color --since 2026-01-01) sink=$work/reportseff.out
    # A call with no rows shows which columns it asks for.
    : >"$dump.rows"
    "${call[@]}" >/dev/null
    awk -F '|' -v wanted="$(<"$dump.columns")" '
        NR == 1 { for (i = 1; i <= NF; i++) place[tolower($i)] = i; place["jobidraw"] = 1; count = split(tolower(wanted), names, ",") }
        NR > 1 { for (i = 1; i <= count; i++) printf "%s^|^", names[i] in place ? $place[names[i]] : ""; print "" }' "$dump" >"$dump.rows"
    timed reportseff-text "${call[@]}"
    timed reportseff-csv "${call[@]}" --parsable --delimiter ,
    (($(wc -l <"$sink") == count + 1)) || fail "reportseff did not list $count jobs"
}

check() {
    local expected found
    expected=$(awk -F '|' 'NR > 1 && $1 !~ /\./ { jobs++; sum += $12 } END { printf "%d %.0f", jobs, sum }' "$dump")
    found=$("${list[@]}" csv | awk -F , 'NR > 1 { sum += $11 * $16 } END { printf "%d %.0f", NR - 1, sum }')
    [[ $found == "$expected" ]] || fail "CSV has $found jobs and CPU seconds, and the dump has $expected"
    found=$("${list[@]}" json | cut -c 1-600 |
        awk 'function number(key) { return substr($0, index($0, "\"" key "\":") + length(key) + 3, 12) + 0 }
             /^[{]/ { jobs++; sum += number("cpus") * number("elapsed_seconds") } END { printf "%d %.0f", jobs, sum }')
    [[ $found == "$expected" ]] || fail "JSON has $found jobs and CPU seconds, and the dump has $expected"
    found=$("${list[@]}" text | grep -c '^[0-9]')
    [[ $found == "$count" ]] || fail "The text has $found of $count jobs"
}

# row FORMAT COLUMN, where the column is 1 for wall time and 2 for CPU time.
row() {
    local rival=reportseff-${1/json/csv} seconds=0
    [[ ! -e $work/$rival.times ]] || seconds=$(median "$rival" "$2")
    echo "$kind $count $1 $(median gawk "$2") $(median mawk "$2") $(median "$1" "$2") $seconds $(median "$1" 3)" |
        awk 'function over(seconds) { return $6 / (seconds > 0.001 ? seconds : 0.001) }
             { printf "| %s | %d | %s | %.3f s | %.3f s | %.3f s | %.1f | %.1f | %s | %.0f |\n", $1, $2, $3, $4, $5, $6,
                      over($4), over($5), $7 ? sprintf("%.1f s | %.1f", $7, $7 / $6) : "|", $8 * 1024 / 1e6 }'
}

list=("$build/bin/sjoule" jobs --sacct "$dump" --limit 0 --format)
for kind in steps jobs; do
    for count in $((jobs / 10)) "$jobs"; do
        # A job has at most four rows.
        { "$build/bench/sacct-dump" $((4 * count)) "$kind" || true; } |
            awk -F '|' -v count="$count" 'NR > 1 && $1 !~ /\./ && ++jobs > count { exit } { print }' >"$dump"
        rm -f "$work"/*.times
        check
        for ((run = 0; run < runs; run++)); do
            for program in gawk mawk; do timed "$program" "$program" -F '|' "{ sum += \$12 } END { print sum }" "$dump"; done
            for format in text csv json; do timed "$format" "${list[@]}" "$format"; done
        done
        [[ -z $reportseff || $count != "$jobs" ]] || time_reportseff
        for format in text csv json; do
            row "$format" 1 >>"$work/wall.rows"
            row "$format" 2 >>"$work/CPU.rows"
        done
    done
done
for clock in wall CPU; do
    printf '\n| Dump | Jobs | Format | gawk | mawk | sjoule, %s time | Times gawk | Times mawk | reportseff | Times faster | Peak MB |\n' "$clock"
    printf '|---|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|\n'
    cat "$work/$clock.rows"
done
[[ -n $reportseff ]] || echo "reportseff was not found. Install it from conda-forge, and put it on the PATH or in REPORTSEFF." >&2
