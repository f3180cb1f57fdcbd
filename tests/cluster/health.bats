#!/usr/bin/env bats
# Each kind of sick node, on simulated hardware. The tests build on one another.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load views

setup_file() {
    setup
    (umask 077 && openssl rand -hex 24 >token)
    restart_hub_with "metrics.token_file = '$PWD/token'"
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || sjoule nodes || true
    scancel --user alice
    for control in n?/?pu?.watts; do echo 50 >"$control"; done
}

# found_are 'NODE:ID NODE:ID'
found_are() {
    sjoule nodes --format json | holds 'length == 2 and ([.[] | .node + ":" + .findings[].id] | join(" ")) == $all' --arg all "$1"
}
# finding_has NODE CONDITION
finding_has() { sjoule nodes --format json | holds "INDEX(.node) | any(.$1.findings[]; $2)"; }
metrics() { curl -sf --noproxy '*' -H "Authorization: Bearer $(<token)" http://127.0.0.1:6841/metrics >metrics.txt; }
holds_no_gpu() { prints_nothing find "/proc/$(pid_of n1)/fd" -lname '*/gpus'; }
has_passed() { ((EPOCHSECONDS >= $1)); }

# There is no finding for three windows.
stays_healthy() {
    local end=$((EPOCHSECONDS + 12))
    until has_passed $end; do
        found_are '' || return
        sleep 1
    done
}

# run_on_both SBATCH_ARGUMENT...: a job with the same work for every device of both nodes.
run_on_both() {
    job=$(submit --nodes 2 --exclusive --gres gpu:2 --mem 100 --time 10 "$@" --wrap 'srun sleep 600')
    eventually job_has "$job" '.job.numbered_steps == 1'
    for control in n?/?pu?.watts; do echo 300 >"$control"; done
}

@test "a busy GPU on an empty node with no node meter is named everywhere, with its cost, until it stops" {
    eventually found_are ''
    draw n1 cpu0 140
    draw n1 gpu0 250
    eventually finding_has n1 '.id == "unheld-load" and (.watts | near(290; 0.03)) and .joules > 500
        and (.text | test("^GPU-simulated-n1-0 is busy at 250 W.* draws 4[34][0-9] W, against a baseline of 150 W"))'
    found_are n1:unheld-load
    sjoule nodes | mentions '^unheld-load  *n1: GPU-simulated-n1-0 is busy'
    sjoule nodes --format csv >nodes.csv
    has nodes.csv ',on_seconds,findings,findings_watts,findings_joules,findings_text$'
    has nodes.csv '^n1,.*,unheld-load,[23][0-9][0-9],[0-9]+,"GPU'
    has nodes.csv '^n2,.*,,,,$'
    may_exit 1 sjoule doctor --format json | holds 'any(.check == "unheld-load" and .status == "problem" and (.remedy | test("nvidia-smi")))'
    may_exit 1 cluster-ctl on n1 sjoule doctor --format json | holds 'map(select(.check == "unheld-load")) | length == 1'
    may_exit 1 cluster-ctl on n2 sjoule doctor --format json | holds 'every(.check != "unheld-load") and any(.check == "node health" and .status == "note")'
    metrics
    has metrics.txt '^sjoule_node_finding\{' 1
    has metrics.txt '^sjoule_node_finding\{node="n1",finding="unheld-load"\} 1$'
    has metrics.txt '^sjoule_node_finding_watts\{node="n1",finding="unheld-load"\} (2[89][0-9])$'
    sign_in root
    [[ $(status_of -b root.jar http://127.0.0.1:6842/nodes) == 200 ]]
    has reply.txt '<b>n1</b> <code>unheld-load</code>'

    as bob sjoule nodes --format json | holds '.[0].findings | map([.text, .watts]) == [["1 node has load on hardware that no job holds.", null]]'
    as bob sjoule doctor --format json | holds 'any(.check == "node health") and (tojson | test("GPU-simulated-n1") | not)'
    may_exit 1 cluster-ctl on n1 runuser -u bob -- sjoule doctor --format json |
        holds 'map(select(.check == "unheld-load").detail) == ["n1: This node has load on hardware that no job holds. Root can see the figures."]'
    sign_in bob
    [[ $(status_of -b bob.jar http://127.0.0.1:6842/nodes) == 403 ]]
    [[ $(sinfo -h -n n1 -o %T | sort -u) == idle ]]

    draw n1 cpu0 50
    draw n1 gpu0 50
    eventually found_are ''
}

@test "with no CUDA program on the node, the agent does not open its GPUs" {
    # Any opening would now last long enough to be seen.
    echo 3000 >n1/sysroot/gpus/shutdown_ms
    end=$((EPOCHSECONDS + 5))
    until has_passed $end; do
        holds_no_gpu
        sleep 0.5
    done
    rm n1/sysroot/gpus/shutdown_ms
}

@test "a busy GPU beside a job is found" {
    job=$(submit -w n1 --gres gpu:1 --mem 100 --wrap 'sleep 600')
    eventually job_has "$job" '.gpus[0].uuid == "GPU-simulated-n1-0"'
    draw n1 gpu0 300
    draw n1 gpu1 200
    eventually finding_has n1 '.text == "GPU-simulated-n1-1 is busy at 200 W, and no job holds it." and (.watts | near(150; 0.05))'
}

@test "a node that is sick from its meter's first minute is found by its like, and does not learn the fault" {
    eventually found_are ''
    draw n1 rest 100
    eventually doctor_on n1 '.check == "baseline" and (.detail | test("cray-node: 2[45][0-9] W, learned"))'
    draw n2 rest 400
    eventually finding_has n2 '.id == "idle-power" and (.watts | near(300; 0.05)) and (.text | test("on like nodes"))'
    doctor_on n2 '.check == "baseline" and (.detail | test("cray-node: 2[45][0-9] W, from like nodes"))'
    draw n2 rest 110
    eventually found_are ''
    eventually doctor_on n2 '.check == "baseline" and (.detail | test("cray-node: 2[56][0-9] W, learned"))'
}

@test "a failed meter is found" {
    touch n1/cray.frozen
    eventually finding_has n1 '.id == "failed-meter" and (.text | test("cray-node.*stands still")) and .joules == null'
    rm n1/cray.frozen
    eventually found_are ''
}

@test "a GPU and a node that are hotter or slower than their peers are found, and one with less work is not" {
    for node in n1 n2; do echo 0 >$node/cpu0.extra_celsius; done
    run_on_both
    draw n2 gpu1 120
    stays_healthy
    draw n2 gpu1 300
    echo 35 >n1/gpu0.extra_celsius
    echo 35 >n1/cpu0.extra_celsius
    eventually found_are 'n1:hot-gpu n1:hot-node'
    echo 0 | tee n1/{gpu0,cpu0}.extra_celsius
    eventually found_are ''

    echo 900 >n2/sysroot/gpus/nvidia0.clock_mhz
    echo 1800000 | tee n2/sysroot/sys/devices/system/cpu/cpufreq/policy?/scaling_max_freq
    eventually found_are 'n2:slow-gpu n2:slow-node'
    finding_has n2 '.text == "GPU-simulated-n2-0 ran at 900 MHz, and the peers in the same job at 1400 MHz with no more work."'
    # Only root is told by the hub, so a user's line comes from the node.
    as_bob_on_n2() { may_exit 1 cluster-ctl on n2 runuser -u bob -- sjoule doctor --format json | holds "$1"; }
    eventually as_bob_on_n2 'any(.check == "slow-gpu" and (.detail | test("MHz") | not))'
    echo default >n2/sysroot/gpus/nvidia0.clock_mhz
    echo 3000000 | tee n2/sysroot/sys/devices/system/cpu/cpufreq/policy?/scaling_max_freq
    eventually found_are ''
}

@test "a job that sjoule slows is not compared" {
    eventually queue_is_empty
    run_on_both --energy-save=20%
    is_lowered() { [[ $(<n2/sysroot/gpus/nvidia0.clock_mhz) != default ]]; }
    eventually is_lowered
    # As if only this GPU had taken a far lower level.
    echo 100000 >n2/sysroot/gpus/nvidia0.limit_mw
    stays_healthy
    echo 400000 >n2/sysroot/gpus/nvidia0.limit_mw
}

@test "a node whose agent has stopped is silent" {
    eventually queue_is_empty
    signal_daemon KILL n2
    eventually found_are n2:silent
    cluster-ctl start n2
    eventually found_are ''
}
