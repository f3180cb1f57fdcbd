#!/usr/bin/env bats
# The portal in Chromium, the API, and the metrics in Prometheus. All of them are on the cluster's own loopback.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load views

portal=http://127.0.0.1:6842

setup_file() {
    setup
    (umask 077 && openssl rand -hex 24 >token && openssl rand -hex 24 >proxy-secret)
    restart_hub_with "metrics.token_file = '$PWD/token'" 'metrics.per_job = true'
    as bob sbatch --parsable --output=/dev/null --job-name bobs-own --mem 100 --wrap 'sleep 1' >bobs.id
    finish "$(<bobs.id)"
    start_busy_job
}

teardown() {
    [[ ! -e prometheus.pid ]] || kill "$(<prometheus.pid)"
    rm -f prometheus.pid
}

# The manual's way to call the API from a script.
api() {
    # shellcheck source=/dev/null
    source <(sed -n '/^hub_get()/,/^}/p' "$BATS_TEST_DIRNAME/../../docs/api.md")
    HUB=127.0.0.1:6841 hub_get "$@"
}

@test "in Chromium: sign-in, the list, a job's page, zoom, the other views and the offline file" {
    as alice jobgraph -j "$(<busy.id)" --output offline.html
    as alice sjoule run --format html --output command.html -- sh -c 'sleep 3 # </script>'
    JOB=$(<busy.id) JOB_NAME=$HOSTILE_NAME node --test-reporter=spec "$BATS_TEST_DIRNAME/../browser/portal.js" 3>&-
}

@test "another user's job is refused on every route, just as an unknown one is" {
    job=$(<busy.id)
    sign_in bob
    sign_in alice
    for route in /jobs/ID /jobs/ID.html /jobs/ID.svg /api/v1/jobs/ID /api/v1/jobs/ID/{series,graph} '/api/v1/load?job=ID'; do
        [[ $(status_of -b alice.jar "$portal${route/ID/$job}") == 200 ]]
        [[ $(status_of "$portal${route/ID/$job}") == 401 ]]
        [[ $(status_of -b bob.jar "$portal${route/ID/$job}") == 404 ]]
        sed -E "s/([Jj]ob) $job /\1 99999 /" reply.txt >refused.txt
        [[ $(status_of -b bob.jar "$portal${route/ID/99999}") == 404 ]]
        cmp refused.txt reply.txt
    done
    for route in "/jobs?user=alice&job=$job" '/jobs?user=&account=chem' /projects /projects/chem '/projects/chem?print=1' /api/v1/load \
        /api/v1/{jobs,job-list,usage,projects,advice}'?user=alice&all_users=1' /api/v1/nodes; do
        [[ $(status_of -b bob.jar "$portal$route") == 200 ]]
        run -1 grep -q "alert\|/jobs/$job\"\|\"alice\"\|>alice<\|\"n1\"" reply.txt
    done
    [[ $(status_of -b bob.jar "$portal/cluster") == 403 ]]
    [[ $(status_of -b alice.jar "$portal/metrics") == 404 ]]
}

@test "a link serves once, and its cookie only reads" {
    link=$(as alice sjoule web -j "$(<busy.id)")
    [[ $(status_of -D headers.txt -c once.jar "$link") == 303 ]]
    has headers.txt "^Location: /jobs/$(<busy.id)"
    has headers.txt '^Set-Cookie: .*HttpOnly; SameSite=Lax'
    [[ $(status_of "$link") == 401 ]]
    sign_in root
    for route in import sign-in-links; do
        [[ $(status_of -b root.jar -d '{}' "$portal/api/v1/$route") == 405 ]]
        [[ $(status_of -b root.jar -d '{}' "http://127.0.0.1:6841/api/v1/$route") == 401 ]]
    done
    [[ $(status_of -b once.jar -d sign=out "$portal/sign-out") == 200 ]]
    [[ $(status_of -b once.jar "$portal/jobs") == 401 ]]
}

@test "the manual's shell function calls the API, and pages add up to the whole" {
    job=$(<busy.id)
    api "/api/v1/jobs/$job" | holds '.job.user == "alice"'
    api /api/v1/job.schema.json | cmp - "$BATS_TEST_DIRNAME/../../docs/job.schema.json"
    for route in /api/v1/nodes "/api/v1/jobs/$job/series"; do
        api "$route?limit=1" -D headers.txt | holds 'map(.node) | unique == ["n1"]'
        has headers.txt '^Link: <\?after=n1&limit=1>; rel="next"'
        api "$route?after=n1&limit=1" -D headers.txt | holds 'map(.node) | unique == ["n2"]'
        has headers.txt '^Link' 0
    done
    api '/api/v1/jobs?limit=1' >page.json
    holds_in page.json '.jobs | map(.job.name) == ["bobs-own"]'
    api "/api/v1/jobs?after=$(jq -r '.next | @uri' page.json)&limit=1" | holds '.next == null and .jobs[0].job.id == $job' --arg job "$job"
}

@test "Prometheus scrapes the hub with its token, and a job's name stays text" {
    [[ $(status_of http://127.0.0.1:6841/metrics) == 401 ]]
    [[ $(status_of -H "Authorization: Bearer $(<proxy-secret)" http://127.0.0.1:6841/metrics) == 401 ]]
    [[ $(status_of -H "Authorization: Bearer $(<token)" http://127.0.0.1:6841/metrics) == 200 ]]
    promtool check metrics <reply.txt
    sed -n '/^scrape_configs:/,/^```/p' "$BATS_TEST_DIRNAME/../../docs/metrics.md" |
        sed "\$d; s|/etc/prometheus/sjoule-token|$PWD/token|; s/service1/127.0.0.1/; s/60s/1s/" >prometheus.yml
    prometheus --config.file prometheus.yml --storage.tsdb.path tsdb --web.listen-address 127.0.0.1:9090 &>prometheus.log 3>&- &
    echo $! >prometheus.pid
    gives() {
        curl -s --noproxy '*' http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1" |
            holds "[.data.result[] | .metric + {value: (.value[1] | tonumber)}] | length > 0 and ($2)" "${@:3}"
    }
    eventually gives up '.[0].value == 1'
    eventually gives sjoule_job_info 'length == 1 and .[0].name == $name and .[0].user == "alice"' --arg name "$HOSTILE_NAME"
    eventually gives 'sum by (node) (sjoule_node_power_watts)' 'sort_by(.node) | (.[0].value | near(650; 0.05)) and (.[1].value | near(400; 0.05))'
    eventually gives 'sum(rate(sjoule_node_energy_joules_total[8s]))' '.[0].value | near(1050; 0.1)'
    eventually gives 'sum(rate(sjoule_account_energy_joules_total{account="chem"}[8s]))' '.[0].value | near(1000; 0.1)'
    eventually gives 'sjoule_account_held_gpus{account="chem"}' '.[0].value == 4'
    eventually gives sjoule_hub_agents_connected '.[0].value == 2'
}

# The simulator gives a GPU 30 degrees, plus one for each 10 W, and 200 MHz, plus 4 MHz for each watt.
# Three GPUs draw 300 W, and n2's second draws 50 W.
@test "each GPU's sensors reach the series, the graphs, HDF5 and the metrics" {
    job=$(<busy.id)
    sjoule report "$job" --series --format json >series.json
    jobgraph -j "$job" --format json >graph.json
    jobgraph -j "$job" --format text >graph.txt
    jobgraph -j "$job" --output graph.svg
    sjoule report "$job" --format hdf5 --output job.h5
    [[ $(status_of -H "Authorization: Bearer $(<token)" http://127.0.0.1:6841/metrics) == 200 ]]
    # reaches METRIC DATASET TITLE BUSY IDLE GAUGE GAUGE_OF_IDLE
    reaches() {
        holds_in series.json "map(select(.metric == \"$1\")) | group_by(.device) | map(last.value) == [$4, $4, $4, $5]"
        holds_in graph.json "map(select(.panel == \"$2\")) | group_by(.trace) | map(map(.value) | max) == [$4, $4, $4, $5]"
        grep -qF "$3" graph.txt
        grep -qF "$3" graph.svg
        h5dump -d "/nodes/n2/$2/GPU-simulated-n2-1" job.h5 | mentions " $5, $5,"
        has reply.txt "^sjoule_$6[{]" 4
        grep -qxF "sjoule_$6{job_id=\"$job\",node=\"n2\",uuid=\"GPU-simulated-n2-1\"} $7" reply.txt
    }
    reaches gpu_celsius gpu_temperature 'GPU temperature' 60 35 job_gpu_temperature_celsius 35
    reaches gpu_megahertz gpu_clock 'GPU clock' 1400 400 job_gpu_clock_hertz 400000000
}

@test "an expired link is refused, and metrics are off with no token" {
    restart_hub_with 'portal.link_lifetime = "1s"'
    as alice sjoule web --format json >link.json
    has_expired() { (($(date +%s) > $(jq '.[0].expires | fromdate' link.json) + 1)); }
    eventually has_expired
    [[ $(status_of -D headers.txt "$(jq -r '.[0].url' link.json)") == 401 ]]
    grep -q 'has expired' reply.txt
    has headers.txt Set-Cookie 0
    [[ $(status_of -H 'Authorization: Bearer ' http://127.0.0.1:6841/metrics) == 403 ]]
    [[ $(status_of -H 'X-Remote-User: alice' -H "X-Sjoule-Secret: $(<proxy-secret)" "$portal/jobs") == 401 ]]
}

@test "a proxy's user is believed only with its secret, under the proxy's own address" {
    # The token stays root's.
    chown sjoule proxy-secret
    restart_hub_with "portal.proxy_secret_file = '$PWD/proxy-secret'" 'portal.url = "https://portal.invalid/energy/"' \
        "metrics.token_file = '$PWD/token'"
    secret="X-Sjoule-Secret: $(<proxy-secret)"
    for prefix in '' /energy; do
        [[ $(status_of -H 'X-Remote-User: alice' -H "$secret" "$portal$prefix/jobs") == 200 ]]
        grep -q "href=\"/energy/jobs/$(<busy.id)\"" reply.txt
    done
    [[ $(status_of -H 'X-Remote-User: bob' -H "$secret" "$portal/jobs/$(<busy.id)") == 404 ]]
    [[ $(status_of -H 'X-Remote-User: alice' "$portal/jobs") == 401 ]]
    [[ $(status_of -H 'X-Remote-User: alice' -H "X-Sjoule-Secret: $(<token)" "$portal/jobs") == 401 ]]
    [[ $(status_of -H 'X-Remote-User: root' -H 'X-Remote-User: bob' -H "$secret" "$portal/jobs") == 403 ]]
    [[ $(status_of -H "$secret" "$portal/jobs") == 403 ]]
    link=$(as alice sjoule web)
    [[ $link == https://portal.invalid/energy/sign-in\?token=* ]]
    [[ $(status_of -D headers.txt "$portal${link#https://portal.invalid}") == 303 ]]
    has headers.txt '^Set-Cookie: .*Path=/energy/;.*; Secure'
    [[ $(status_of -H "Authorization: Bearer $(<token)" http://127.0.0.1:6841/metrics) == 200 ]]
    has reply.txt sjoule_job_ 0
}

@test "browsers are served on loopback only, unless there is a TLS proxy" {
    [[ $(ss -Hltn 'sport = :6842' | awk '{ print $4 }') == 127.0.0.1:6842 ]]
    echo 'portal.listen = "0.0.0.0"' >open.toml
    run -1 sjoule-hub --check --config open.toml
    [[ $output == *'in the clear'*portal.url* ]]
    echo 'portal.url = "https://portal.invalid"' >>open.toml
    sjoule-hub --check --config open.toml
}
