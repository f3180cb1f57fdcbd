#!/usr/bin/env bats
# Prices that vary by time, from a dump. tests/cluster/money.bats has the hub.
load ../support/checks

# Job 1 draws 1 kW over the end of January: 2 h at 0.10 and 1 h at 0.50. Job 2 draws 2 kW for 1 h at 0.30.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml TZ=UTC
    printf '%s\n' 'JobID|JobName|User|Account|State|Start|End|AllocCPUS|NNodes|NodeList|ConsumedEnergyRaw' \
        '1|a|ada|chem|COMPLETED|2026-01-31T22:00:00|2026-02-01T01:00:00|128|1|n1|10800000' \
        '2|b|ada|chem|COMPLETED|2026-01-05T10:00:00|2026-01-05T11:00:00|512|4|n[2-5]|7200000' >jobs.txt
    site 'price_per_kwh = 0.3' '[[site.prices]]' 'price_per_kwh = 0.1' 'hours = "22:00-06:00"' 'weekdays = ["Sat", "sunday"]' \
        '[[site.prices]]' 'price_per_kwh = 0.5' 'since = 2026-02-01'
}

site() { printf '%s\n' "agent.run_dir = '$PWD'" '[site]' 'currency = "EUR"' "$@" >sjoule.toml; }
dump() { sjoule "$@" --sacct jobs.txt; }

@test "every command gives the same costs" {
    dump report 1 --format json | holds '.cost == {amount: 0.7, currency: "EUR"}'
    dump jobs --format json | holds 'map(.cost.amount) == [0.6, 0.7]'
    dump jobs >out
    has out '^1 .* 0\.70( |$)'
    has out ' 1\.30 EUR'
    dump usage --format json | holds '.[0] | .cost == 1.3 and .cost_coverage == 1 and .currency == "EUR"'
    dump usage --by month --format json | holds 'map(.cost) == [0.8, 0.5]'
    dump usage --by hour --format json | holds 'map([.hour, .cost]) == [[0, 0.5], [10, 0.6], [22, 0.1], [23, 0.1]]'
    dump usage --since 2026-02 --format json | holds '.[0].cost == 0.5'
    dump usage --format html | mentions '<b>1.30</b><small>at a mean of 0.26 a kWh'
    dump compare 2 1 --format csv >out
    has out ',0\.7,EUR,'
    dump usage --price 2 --by month --format json | holds 'map(.cost) == [8, 2]'
    dump report 1 --price 2 --format json | holds '.cost.amount == 6'
}

@test "site.time_zone sets the clocks of the prices, whatever the caller's are" {
    sed -i '/^currency/a time_zone = "Europe/Helsinki"' sjoule.toml
    dump report 1 --format json | holds '.cost.amount == 1.5'
}

@test "a market's file comes before the other prices, and its prices may be negative" {
    printf '%s\n' 'time,price (EUR/MWh)' 2026-01-31T22:00Z,-900 2026-01-31T23:00Z,-100 >spot.csv
    sed -i "/^currency/a price_file = '$PWD/spot.csv'" sjoule.toml
    dump report 1 | mentions '^Cost  *-0.50 EUR'
    dump usage --format json | holds '.[0].cost == 0.1'
    rm spot.csv
    dump usage --format json 2>errors | holds '.[0].cost == null'
    has errors 'spot.csv: No such file.* Costs are unknown'
}

@test "time with no price makes a job's cost unknown, and its total a lower bound" {
    site '[[site.prices]]' 'price_per_kwh = 0.3' 'until = 2026-02-01'
    dump report 1 --format json | holds '.cost.amount == null'
    dump usage --format json | holds '.[0] | .cost == 0.6 and .cost_coverage == 0.4'
    dump usage | tr -s '\n ' ' ' | mentions '>0.60 .* lacks 1 job that ran at a time with no price.* > is a lower bound'
    dump jobs | tr -s '\n ' ' ' | mentions '>0.60 EUR'
    dump usage --since 2026-02 --format json | holds '.[0].cost == null'
}

@test "sjoule run has the price of its own time" {
    sjoule run --format json -o run.json -- sh -c 'sleep 1.5'
    holds_in run.json '.energy.joules > 0 and (.cost.amount - .energy.joules / 3600000 * 0.5 | fabs) < 1e-9'
}

@test "a bad price is refused with its line" {
    refused() {
        site "${@:2}"
        run -1 sjoule-hub --check
        [[ $output == *"$1"* ]]
    }
    refused 'sjoule.toml:4: site.prices: it needs a price' '[[site.prices]]' 'since = 2026-01-01'
    refused 'sjoule.toml:5: site.prices.hours: expected two different times' '[[site.prices]]' 'hours = "8-20"'
    refused 'a list of weekdays' '[[site.prices]]' 'weekdays = ["Mon-Fri"]'
    refused 'until must be later' '[[site.prices]]' 'price_per_kwh = 1' 'since = 2026-01-01' 'until = 2026-01-01'
    refused 'with two brackets' '[site.prices]' 'price_per_kwh = 1'
    refused "the time zone 'Europe/Pariss' is unknown" 'time_zone = "Europe/Pariss"'
    refused 'no row has both a time and a number' "price_file = '$PWD/sjoule.toml'"
}
