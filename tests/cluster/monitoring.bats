#!/usr/bin/env bats
# The dashboard and the alert rules in a real Prometheus, which scrapes the hub as two clusters.
# shellcheck disable=SC2016 # Single quotes hold jq's and Grafana's variables.
load carbon

repository=$BATS_TEST_DIRNAME/../..
dashboard=$repository/packaging/monitoring/grafana-dashboard.json
rules=$repository/packaging/monitoring/prometheus-alerts.yml

prometheus_api() { curl -sf --noproxy '*' "http://127.0.0.1:9090/api/v1/$1" "${@:2}"; }

# gives QUERY CONDITION [JQ_OPTION...]: it has data, whose rows satisfy that.
gives() {
    prometheus_api query --data-urlencode "query=$1" |
        holds "[.data.result[] | .metric + {value: (.value[1] | tonumber)}] | length > 0 and ($2)" "${@:3}"
}

# As Grafana fills them in.
with_variables() { sed "s/\$cluster/${CHOSEN:-main}/g; s/\$__range/${RANGE:-1h}/g"; }

# shows TITLE CONDITION [JQ_OPTION...]: of that panel's last query.
shows() { gives "$(jq -r --arg title "$1" '.panels[] | select(.title == $title) | .targets[-1].expr' "$dashboard" | with_variables)" "${@:2}"; }

# On n1, a job has both GPUs, one at 300 W and one idle. On n2, a GPU that no job holds draws 250 W.
setup_file() {
    setup
    grid 0:200
    (umask 077 && openssl rand -hex 24 >token)
    restart_hub_with "metrics.token_file = '$PWD/token'" 'health.window = "3s"'
    for node in n1 n2; do signal_daemon TERM "$node" && cluster-ctl start "$node"; done
    # The manual's settings, with the rules' waits taken out.
    grep -v '^ *for: ' "$rules" >rules.yml
    {
        echo 'global: { evaluation_interval: 1s }'
        sed -n '/^rule_files:/,/^```/p' "$repository/docs/metrics.md" |
            sed "\$d; s|/etc/prometheus/sjoule-token|$PWD/token|; s|/usr/share/.*[.]yml|$PWD/rules.yml|; s/service1/127.0.0.1/; s/60s/1s/"
        printf '      - targets: ["localhost:6841"]\n        labels: { cluster: twin }\n'
    } >prometheus.yml
    prometheus --config.file prometheus.yml --storage.tsdb.path tsdb --web.listen-address 127.0.0.1:9090 &>prometheus.log 3>&- &
    echo $! >prometheus.pid
    eventually gives up 'map(.value) == [1, 1]'
    submit --nodelist n1 --gres gpu:2 --mem 100 --time 20 --wrap 'srun sleep 900' >busy.id
    eventually job_has "$(<busy.id)" '.job.state == "RUNNING"'
    draw n1 gpu0 300
    draw n2 gpu0 250
}

teardown() { :; }
teardown_file() { kill "$(<"$CLUSTER_DIR/prometheus.pid")"; }

@test "each alert fires when it should, and not otherwise" {
    promtool test rules "$BATS_TEST_DIRNAME/alerts_test.yml"
    sed -n 's/^ *- alert: //p' "$rules" >alerts.txt
    [[ -s alerts.txt ]]
    while read -r alert; do
        mentions "alertname=\"$alert\"" <"$BATS_TEST_DIRNAME/alerts_test.yml"
        mentions "\`$alert\`" <"$repository/docs/metrics.md"
    done <alerts.txt
    # The findings that the rules name are the product's, and none is left out.
    grep -oP 'finding=~?"\K[^"]+' "$rules" | tr '|' '\n' | sort -u >findings.txt
    sed -n '/node_fault_names{/,/};/p' "$repository/src/health/node_finding.hpp" | grep -oP '"\K[a-z-]+(?=")' | sort | diff - findings.txt
}

@test "every query of the dashboard has data, for one cluster and for all, and every metric of the rules exists" {
    eventually gives sjoule_node_finding_watts true
    eventually shows 'Most idle GPUs' true
    curl -sf --noproxy '*' -H "Authorization: Bearer $(<token)" http://127.0.0.1:6841/metrics | promtool check metrics
    jq -r '.panels[].targets[]?.expr' "$dashboard" >queries.txt
    (($(wc -l <queries.txt) > 20))
    for cluster in main '.*'; do
        while read -r query; do eventually gives "$query" true; done < <(CHOSEN=$cluster with_variables <queries.txt)
    done
    grep -ohE 'sjoule_[a-z_]+' "$dashboard" "$rules" | sort -u | while read -r metric; do gives "$metric" true; done
    # No query leaks another cluster's figures, or is tied to one Prometheus.
    while read -r query; do
        prometheus_api query --data-urlencode "query=$query" | holds '.data.result == []'
    done < <(CHOSEN=none with_variables <queries.txt)
    holds_in "$dashboard" 'every(.. | .datasource? | objects; .uid == "${datasource}")'
    metric=$(jq -r '.templating.list[] | select(.name == "cluster") | .query | capture("label_values[(](?<name>.*), cluster[)]").name' "$dashboard")
    prometheus_api label/cluster/values --get --data-urlencode "match[]=$metric" | holds '.data == ["main", "twin"]'
}

# n1 draws 400 W. n2 draws 350 W, which is an estimate, since it has no node meter and no job with a GPU.
@test "the dashboard's power is the expected one, and that of sjoule nodes" {
    eventually shows Power '.[0].value | near(750; 0.03)'
    CHOSEN='.*' eventually shows Power '.[0].value | near(1500; 0.03)'
    eventually shows 'Power with cooling' '.[0].value | near(750 * 1.5; 0.03)'
    eventually shows 'Carbon per hour' 'map(.value) | add | near(0.75 * 1.5 * 200; 0.03)'
    shows 'Carbon intensity of the grid' '.[0] | .value == 200 and .basis == "actual"'
    eventually shows 'Share estimated' '.[0].value | near(350 / 750; 0.03)'
    eventually shows 'Nodes left out' '.[0].value == 0'
    agrees_with_nodes() {
        sjoule nodes --since 5s --format json >nodes.json &&
            shows 'Most power' 'sort_by(.node) | [., $nodes[0]] | transpose | every((.[1] | .meter_joules / .covered_seconds) as $watts | .[0].value | near($watts; 0.03))' \
                --slurpfile nodes nodes.json
    }
    eventually agrees_with_nodes
    RANGE=10s eventually shows Energy '.[0].value | near(750 * 10 / 3.6e6; 0.1)'
    RANGE=10s eventually shows Carbon '.[0].value | near(750 * 10 / 3.6e6 * 1.5 * 200; 0.1)'
}

@test "a sick node is on the dashboard, and is the only thing that raises an alert" {
    eventually shows Findings 'any(.node == "n2" and .finding == "unheld-load" and (.value | near(200; 0.1)))'
    eventually shows 'Nodes with findings' '.[0].value == 1'
    eventually gives 'ALERTS{cluster="main"}' 'every(.alertname == "SjouleNodeWastesPower" and .node == "n2")'
    prometheus_api alerts | holds 'any(.data.alerts[]; .annotations.summary == "Node n2 draws power that no job explains (unheld-load).")'
    prometheus_api rules | holds 'every(.data.groups[].rules[]; .health == "ok")'
    signal_daemon TERM n2
    eventually gives 'ALERTS{cluster="main", alertname="SjouleNodeSilent"}' 'map(.node) == ["n2"]'
    eventually shows 'Nodes left out' '.[0].value == 1'
    cluster-ctl start n2
}

@test "an account's counters equal sjoule usage, also after the intensity is corrected" {
    scancel "$(<busy.id)"
    finish "$(<busy.id)"
    agrees_with_usage() {
        sjoule usage --by account --format json | jq '.[] | select(.account == "chem")' >usage.json &&
            holds_in usage.json ".mean_intensity | near($1; 1e-6)" &&
            gives 'sjoule_account_carbon_grams_total{cluster="main", account="chem"}' '.[0].value | near($usage[0].carbon_grams; 0.001)' --slurpfile usage usage.json &&
            gives 'sjoule_cluster_carbon_grams_total{cluster="main", use="jobs"}' '.[0].value | near($usage[0].carbon_grams; 0.001)' --slurpfile usage usage.json &&
            gives 'sum(sjoule_account_energy_joules_total{cluster="main", account="chem"})' '.[0].value | near($usage[0].joules; 0.001)' --slurpfile usage usage.json
    }
    eventually agrees_with_usage 200
    grid 0:300
    eventually agrees_with_usage 300
}

@test "a Slurm before 25.11 gets no energy, and doctor and an alert say why" {
    [[ $(sacctmgr --version) =~ \ (2[0-4][.]|25[.]05) ]] || skip "cluster.write-energy tests this release"
    restart_hub_with "metrics.token_file = '$PWD/token'" 'accounting.write_energy = true'
    eventually doctor_on n1 '.check == "write_energy" and .status == "problem" and (.remedy | test("Upgrade Slurm to 25.11"))'
    eventually gives 'ALERTS{alertname="SjouleHubCheckFails", check="write_energy"}' true
    has log/hub.log 'cannot change a finished job'
    signal_daemon TERM hub
    eventually gives 'ALERTS{alertname="SjouleHubDown"}' 'length == 2'
    cluster-ctl start hub
}
