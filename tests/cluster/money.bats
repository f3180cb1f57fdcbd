#!/usr/bin/env bats
# Prices by time and budgets, with the real hub and Slurm's own associations and coordinators.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load views

portal=http://127.0.0.1:6842
budget_file=/etc/sjoule/policy.toml

day() { date -u -d "@$((MIDNIGHT + $1 * 86400))" +%F; }

# add_job ID USER ACCOUNT DAYS KWH: it ran on 100 nodes from 10:00 to 12:00 on that day.
add_job() {
    printf '%s\n' 'JobID|JobName|User|Account|State|Submit|Start|End|AllocCPUS|NNodes|NodeList|ConsumedEnergyRaw' \
        "$1|secret-$1|$2|$3|COMPLETED|$(day "$4")T10:00:00|$(day "$4")T10:00:00|$(day "$4")T12:00:00|12800|100|far[1-100]|$(($5 * 3600000))" >"job-$1.txt"
    sjoule import "job-$1.txt"
}

set_prices() { printf '%s\n' 'time,EUR/MWh' "$(day -3)T10:00Z,$1" "$(day -3)T11:00Z,-100" >prices.csv; }

# set_budget KWH: for chem, from 9 days ago until 10 days from now.
set_budget() {
    printf '%s\n' '[[budget.project]]' "account = 'chem'" "kwh = $1" "since = $(day -9)" "until = $(day 10)" >"$budget_file"
    eventually budget_has root ".[0].allowance == $1"
}

budget_has() { as "$1" sjoule budget --format json "${@:3}" | holds "$2"; }
mails_at() { cat mail/* | grep -c "^Subject: .*chem has reached $1% of its energy budget"; }
has_mails() { [[ $(mails_at "$1") == "$2" ]]; }
# The hub sends its mail before it counts again, so after two more counts any mail has gone.
last_count() { api /api/v1/budgets/latest | jq -r '.budgets[0].as_of // empty'; }
has_counted_after() { [[ $(last_count) > $1 ]]; }
wait_for_mail_round() { for _ in 1 2; do eventually has_counted_after "$(last_count)"; done; }
api() { curl -s --noproxy '*' -b alice.jar "$portal$1"; }

setup_file() {
    setup
    export TZ=UTC MIDNIGHT=$((EPOCHSECONDS / 86400 * 86400))
    sacctmgr -i add user nobody account=phys
    sacctmgr -i add user daemon account=chem
    sacctmgr -i add coordinator account=chem names=daemon
    set_prices 500
    printf '%s\n' '#!/bin/sh' "[ ! -e '$PWD/mail-is-down' ] && exec '$CLUSTER_STATE/lib/mail.sh' \"\$@\"" | install /dev/stdin sendmail
    restart_hub_with "mail.sendmail = '$PWD/sendmail'" 'site.currency = "EUR"' 'site.time_zone = "UTC"' "site.price_file = '$PWD/prices.csv'" \
        '[[site.prices]]' 'price_per_kwh = 0.25' "since = $(day -2)"
    add_job 9001 bob phys -20 7
    add_job 9002 alice chem -3 10
    add_job 9003 daemon chem -2 60
    sign_in alice
}

@test "the hub's costs follow the prices, equal a dump's, and take a corrected file at once" {
    sjoule report 9002 --format json | holds '.cost == {amount: 2, currency: "EUR"}'
    sjoule usage --by hour --account chem --format json | holds 'map(.cost) == [10, 7]'
    diff <(sjoule usage 9002 --by hour --format csv) <(sjoule usage --sacct job-9002.txt --by hour --format csv)
    sjoule usage --by cluster --format json | holds '.[0] | .cost == 17 and (.cost_coverage | near(70 / 77; 1e-9))'
    sjoule jobs --intensity 100 | mentions '>17.00 EUR'
    sjoule compare 9002 9003 --format json | holds '[.. | .cost? | .amount? | numbers] == [2, 15]'
    sjoule usage --account chem --price 1 --format json | holds '.[0].cost == 70'
    api /projects/chem | mentions '<b>2.00</b><small>at a mean of 0.2 a kWh'
    set_prices 900
    eventually job_has 9002 '.cost.amount == 4'
    sjoule usage --account chem --format json | holds '.[0].cost == 19'
}

@test "a member sees the whole project's use, which equals sjoule usage, and an outsider sees nothing" {
    set_budget 100
    eventually budget_has alice 'length == 1'
    sjoule usage --account chem --since "$(day -9)" --until "$(day 10)" --format json | holds '.[0].kwh == 70'
    budget_has alice '.[0] | .used == 70 and .used_share == 0.7 and .used_bound == null and (.forecast * .elapsed_share | near(70; 1e-6))'
    as alice sjoule usage --account chem --format json | holds '.[0].kwh == 10'
    as alice sjoule budget | tr -s '\n ' ' ' | mentions 'used 70.0 of 100 kWh.* at its mean rate since'
    as alice sjoule budget --format csv | mentions '^chem,kwh,'
    eventually has_counted_after ''
    as alice sjoule usage | tr -s '\n ' ' ' | mentions 'all of chem had used 70% of its 100 kWh'
    as alice sjoule usage --account chem --format html >report.html
    api /projects/chem >page.html
    for file in report.html page.html; do
        has "$file" 'used 70.0 of 100 kWh'
        has "$file" 'secret-9003|daemon' 0
    done
    budget_has bob '. == []' --account chem
    sign_in bob
    as bob sjoule usage --account chem >outside.txt
    as bob sjoule usage --account chem --format html >>outside.txt
    curl -s --noproxy '*' -b bob.jar "$portal"{/projects/chem,/api/v1/budgets,/api/v1/budgets/latest,/api/v1/projects} >>outside.txt
    has outside.txt '[Aa]llowance|70\.0|70%' 0
}

@test "a coordinator gets one mail at each share, also across a restart and after a failure" {
    add_job 9004 alice chem -1 15
    eventually has_mails 80 1
    grep -h '^To: ' mail/* | diff - <(echo 'To: daemon@example.invalid')
    signal_daemon TERM hub
    cluster-ctl start hub
    eventually hub_is_up
    sign_in alice
    wait_for_mail_round
    has_mails 80 1

    touch mail-is-down
    set_budget 80
    eventually doctor_on n1 '.check == "hub'\''s budgets" and .status == "problem"'
    has_mails 100 0
    rm mail-is-down
    eventually has_mails 100 1
}

@test "no job is blocked over the allowance, and a raised one is mailed when it is passed" {
    job=$(submit --account chem --wrap 'sleep 1')
    finish "$job"
    holds_in "$job.json" '.job.state == "COMPLETED" and (.cost.amount - .energy.joules / 3600000 * 0.25 | fabs) < 1e-9'
    set_budget 200
    add_job 9005 alice chem -1 120
    eventually has_mails 100 2
    has_mails 80 1
}

@test "a bad budget fails the check, and the running hub keeps the old ones" {
    sed -i 's/^kwh = 200/kwh = -1/' "$budget_file"
    run -1 sjoule-hub --check
    [[ $output == *'policy.toml:3: budget.project.kwh: expected a number above 0'* ]]
    eventually has log/hub.log 'The old budgets stay in force'
    budget_has alice '.[0].allowance == 200'
}

@test "with the hub down, a running job's report from its agent has the same price" {
    job=$(submit --nodelist n1 --wrap 'sleep 600')
    eventually each_node_has_sent "$job"
    signal_daemon TERM hub
    cluster-ctl on n1 sjoule report "$job" --format json |
        holds '.energy.joules > 0 and (.cost.amount - .energy.joules / 3600000 * 0.25 | fabs) < 1e-9'
    scancel "$job"
}
