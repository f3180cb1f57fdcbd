#!/usr/bin/env bats
# The site's report from a dump, with no hub and no Slurm.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load ../support/checks

# days CLUSTER FIRST_DAY COUNT: on each day, n1 runs a job of 12 kWh until noon and n2 one of 24 kWh all day.
days() {
    jq -nr --arg cluster "$1" --arg first "$2" --argjson count "$3" '
        ($first + "T00:00:00Z" | fromdate) as $origin | range($count) | ($origin + . * 86400) as $start
        | (["ada", "chem", "n1", 12], ["lin", "<b>phys", "n2", 24]) as [$user, $account, $node, $hours]
        | [$start / 3600 + $hours / 12, $cluster, $user, $account, "cpu", "COMPLETED",
           ($start, $start, $start + $hours * 3600 | todate | rtrimstr("Z")), "1-00:00:00", 100, 1, $node,
           "\($hours * 100):00:00", $hours * 3600000] | join("|")'
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml TZ=UTC
    : >sjoule.toml
    header='JobID|Cluster|User|Account|Partition|State|Submit|Start|End|Timelimit|AllocCPUS|NNodes|NodeList|TotalCPU|ConsumedEnergyRaw'
    { echo "$header" && days alpha 2024-01-01 457; } >year.txt
}

quarter() { sjoule site --sacct year.txt --since 2025-01 --until 2025-04 "$@"; }

@test "a dump gives jobs, idle nodes, cooling, cost and carbon, month by month" {
    quarter --price 0.2 --pue 1.5 --intensity 100 --format json >site.json
    # In 90 days, 100 idle CPUs of 1.8 W draw 194.4 kWh in n1's afternoons.
    holds_in site.json '(.jobs_kwh | near(90 * 36; 1e-9)) and (.idle_kwh | near(194.4; 0.01)) and .system_kwh == null'
    holds_in site.json '((.jobs_kwh + .idle_kwh) * 1.5) as $kwh | (.facility_kwh | near($kwh; 1e-9))
        and (.cost | near($kwh * 0.2; 1e-9)) and (.carbon_grams | near($kwh * 100; 1e-9))'
    holds_in site.json '.measured_share == 0 and .idle_energy.estimated_kwh == .idle_kwh and .energy_bound == null'
    holds_in site.json '[.months[] | [.month, (.jobs_kwh / 36 | round)]] == [["2025-01", 31], ["2025-02", 28], ["2025-03", 31]]'
    holds_in site.json '.year_before | .since == "2024-01-01T00:00:00Z" and (.jobs_kwh | near(91 * 36; 1e-9))'
    holds_in site.json '[.savings[].kwh | numbers] as $kwh | $kwh == ($kwh | sort | reverse) and (.savings | length) == 6'
    quarter --price 0.2 >site.txt
    has site.txt '^Jobs, kWh +3,240 +0% +3,276 +-1.1%$'
    has site.txt '^Cooling +It is not counted'
}

@test "its projects are the rows of usage" {
    options=(--since 2025-01-10T06:00 --until 2025-03-02T18:00 --sacct year.txt --price 0.2 --intensity 100 --format json)
    columns='map({account, jobs, core_hours, kwh: (.kwh * 1e6 | round), cost: (.cost * 1e6 | round), grams: (.carbon_grams | round)})'
    sjoule usage "${options[@]}" | jq "$columns" >usage.json
    sjoule site "${options[@]}" | holds "(.projects | $columns) == \$usage[0] and (.projects | length) == 2" --slurpfile usage usage.json
}

@test "each command of the plan runs as it is printed, whatever the dump's name" {
    mv year.txt "last year's jobs.txt"
    sjoule site --sacct "last year's jobs.txt" --since 2025-03 --format json | jq -r '.savings[].command | select(test("--sacct"))' >commands
    [[ -s commands ]]
    bash -e commands >output
}

@test "a period that the records cover only in part says so, and gives no change" {
    sjoule site --sacct year.txt --since 2025 --until 2026 >site.txt
    has site.txt 'The records cover 25% of the period'
    has site.txt '^Jobs, kWh +>3,276 '
    has site.txt 'change$' 0
    grep -v '|2025-02-[01].T00:00:00|2025-02' year.txt >gap.txt
    sjoule site --sacct gap.txt --since 2025-01 --until 2025-04 --format json |
        holds '(.recorded_share | near(71 / 90; 1e-6)) and [.energy_bound, .months[].energy_bound] == ["lower", null, "lower", null]'
    sjoule site --sacct year.txt --since 2020 --until 2021 --format json |
        holds '.jobs_kwh == null and .facility_kwh == null and .savings == [] and .year_before == null'
}

@test "one user's jobs do not pass for the site" {
    grep -v '|lin|' year.txt >own.txt
    sjoule site --sacct own.txt --format json | holds '.energy_bound == "lower" and .idle_kwh == null and (.notes[0] | test("only jobs of ada"))'
}

@test "clusters add up, and none is counted twice" {
    days beta 2025-02-01 28 >>year.txt
    quarter -M alpha,beta,alpha --format json >sum.json
    holds_in sum.json '(.jobs_kwh | near((90 + 28) * 36; 1e-9)) and [.clusters[].cluster] == ["alpha", "beta"]'
    holds_in sum.json '(.months[1].jobs_kwh | near(2 * 28 * 36; 1e-9)) and (.projects | length) == 2'
    quarter -M alpha,gamma --format json | holds '.energy_bound == "lower"'
    run -2 sjoule site --sacct - -M alpha,beta <year.txt
    [[ $output == *'can be read only once'* ]]
}

@test "the HTML file holds names as text, and fetches nothing" {
    quarter -o site.html
    has site.html '&#60;b&#62;phys'
    has site.html '<b>phys|<script|https?://' 0
}
