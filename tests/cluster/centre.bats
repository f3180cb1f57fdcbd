#!/usr/bin/env bats
# The site's report from a hub. A second hub, for another cluster, runs on the cluster's own loopback.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load views

setup_file() {
    setup
    restart_hub_with 'hub.readers = ["bob"]' 'site.price_per_kwh = 0.3' 'site.currency = "EUR"' 'carbon.pue = 1.25' \
        'carbon.provider = "constant"' 'carbon.intensity = 200'
    eventually node_is_heard n1
    eventually node_is_heard n2
    date -u +%FT%TZ >since
    as alice sbatch --parsable --output=/dev/null --nodes 2 --mem 100 --wrap 'srun sleep 4' >alices.id
    finish "$(<alices.id)"
    date -u -d '+1 second' +%FT%TZ >until
    ledger_has_passed() { sjoule nodes --since "$(<until)" --format json | holds 'every(.meter_joules > 0)'; }
    eventually ledger_has_passed
}

teardown() {
    [[ ! -e beta.pid ]] || kill "$(<beta.pid)"
    rm -f beta.pid
}

in_period() { "$@" --since "$(<since)" --until "$(<until)" --format json; }

@test "the report equals the ledger, and its projects equal usage" {
    in_period sjoule nodes >nodes.json
    in_period sjoule usage >usage.json
    in_period sjoule site >site.json
    for use in jobs idle system; do
        holds_in site.json '(.[$use + "_kwh"] * 3.6e6 - ($nodes[0] | map(.[$use + "_joules"]) | add) | fabs) <= 2' \
            --arg use "$use" --slurpfile nodes nodes.json
    done
    holds_in site.json '($nodes[0] | map(.meter_kwh) | add * 1.25) as $kwh | .jobs_kwh > 0 and .jobs_energy.measured_share == 1
        and (.facility_kwh | near($kwh; 1e-3)) and (.cost | near($kwh * 0.3; 1e-3)) and (.carbon_grams | near($kwh * 200; 1e-3))' \
        --slurpfile nodes nodes.json
    holds_in site.json 'every([.projects, $usage[0]] | transpose[]; .[1] as $row | .[0] | .account == $row.account
        and (.kwh | near($row.kwh; 1e-3)) and (.cost | near($row.cost; 1e-3)) and (.carbon_grams | near($row.carbon_grams; 1e-3)))' \
        --slurpfile usage usage.json
    in_period sjoule site --price 1 --pue 2 --intensity 10 | holds '.cost == .facility_kwh
        and (.facility_kwh | near($site[0].facility_kwh * 1.6; 1e-9)) and (.carbon_grams / .facility_kwh | near(10; 1e-9))' --slurpfile site site.json
}

@test "a reader sees projects and no person, and a user sees only the totals" {
    in_period as bob sjoule site >reader.json
    holds_in reader.json '.projects[0].account == "chem" and (.savings | length) == 6'
    has reader.json 'alice|"n1"' 0
    holds_in reader.json 'every(.savings[] | select(.command != ""); .text | test("An admin must run"))'
    in_period as alice sjoule site | holds '.jobs_kwh > 0 and .projects == [] and .savings == [] and .sick_nodes == []'
}

@test "the hubs of two clusters add up, and a hub that is down ends the report" {
    install -d -o sjoule beta
    printf '%s\n' 'hub.host = "127.0.0.1"' 'hub.listen = "127.0.0.1"' 'hub.agent_port = 7840' 'hub.http_port = 7841' 'portal.enabled = false' \
        "hub.store = '$PWD/beta/sjoule.db'" 'slurm.cluster = "beta"' 'slurm.bin_dir = "/nonexistent"' 'accounting.catch_up = false' \
        'site.price_per_kwh = 2' 'site.currency = "SEK"' >beta.toml
    mkdir -p home/.config/sjoule
    printf '%s\n' '[clusters.beta]' 'host = "127.0.0.1"' 'http_port = 7841' >home/.config/sjoule/sjoule.toml
    export HOME=$PWD/home
    run -1 sjoule site -M all
    [[ $output == 'sjoule: cluster beta: '* ]]

    SJOULE_CONFIG=$PWD/beta.toml sjoule-hub >beta.log 2>&1 3>&- &
    echo $! >beta.pid
    printf '%s\n' 'JobID|User|Account|State|Submit|Start|End|AllocCPUS|NNodes|NodeList|ConsumedEnergyRaw' \
        '1|ada|chem|COMPLETED|2025-05-01T00:00:00|2025-05-01T00:00:00|2025-05-01T10:00:00|128|1|b1|36000000' >beta.txt
    eventually sjoule import -M beta --sacct beta.txt
    sjoule site --until "$(<until)" --format json >own.json
    sjoule site -M all --until "$(<until)" --format json | holds '[.clusters[].cluster] == ["test", "beta"]
        and (.jobs_kwh | near($own[0].jobs_kwh + 10; 1e-9)) and .cost == null and .clusters[1].cost >= 20
        and (.projects[0] | .account == "chem" and .kwh > 10)' --slurpfile own own.json
}

@test "in Chromium: the portal's page and the file fit a desktop, a phone and paper" {
    sjoule site --format html -o site.html
    node --test-reporter=spec "$BATS_TEST_DIRNAME/../browser/site.js" 3>&-
}
