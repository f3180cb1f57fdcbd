#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# Settings and uses of Slurm that other sites have, and that every release from 22.05 takes.
load reconfigure

@test "the components of a heterogeneous step in an ordinary job are watched" {
    job=$(submit --nodes 2 --wrap 'srun -N1 -w n1 ./workload mixed 1 100 5 /dev/null : -N1 -w n2 ./workload mixed 1 100 5 /dev/null')
    measured "$job" '(.cpu.seconds | . >= $own * 0.98 and . < $own + 1) and (.memory.peak_bytes | near(200 | mib; 0.15))' \
        --argjson own "$(eventually has "$job.out" cpu_seconds 2 && self_measured_cpu "$job.out")"
}

@test "a process that joins the extern step is counted, and a suspension is seen" {
    job=$(submit -w n1 --wrap 'touch began; sleep 600')
    eventually test -e began
    in_extern_step n1 "$job" ./workload cpu 1
    eventually job_has "$job" '.cpu.seconds >= 0.95'
    scontrol suspend "$job"
    eventually job_has "$job" '.job.suspended_seconds > 1'
    scancel "$job"
    eventually left_queue "$job"
}

@test "a meter that appears while a job runs is taken up, and the job goes on" {
    job=$(submit -w n2 --exclusive --wrap './workload cpu 1; sleep 600')
    eventually has "$job.out" cpu_seconds
    job_has "$job" '.energy.rest_joules == null'
    draw n2 rest 200
    eventually job_has "$job" '.energy.rest_joules > 400 and .job.state == "RUNNING" and .cpu.seconds >= 0.98'
    scancel "$job"
}

@test "doctor names a node that has no agent, and saves what the sensors said" {
    signal_daemon TERM n2
    eventually doctor_on n1 '.status == "problem" and (.detail | startswith("no agent is connected for n2,"))'
    cluster-ctl start n2 3>&-
    eventually doctor_on n1 '.check == "nodes" and .status == "ok"'
    doctor_on n1 '.check == "cgroup.conf" and .detail == "ConstrainRAMSpace=yes"'
    may_exit 1 cluster-ctl on n1 env PATH=/none "$(command -v sjoule)" doctor --format json | holds 'any(.check == "Slurm" and .status == "problem")'
    may_exit 1 cluster-ctl on n1 sjoule doctor --capture capture.json
    holds_in capture.json '(.meters | map(.name)) == ["package-0", "GPU-0", "GPU-1"] and (.rounds | length) == 2
        and (tojson | test("simulated-n1") | not)'
}

@test "whoever takes the hub's port while it is down cannot answer for it" {
    signal_daemon TERM hub
    node -e 'require("http").createServer((request, reply) => reply.end("[]")).listen(6841)' 3>&- &
    impostor=$!
    is_refused() { may_exit 1 sjoule nodes 2>&1 | mentions "may not come from the hub, so it is refused: it has status 200 and no signature"; }
    eventually is_refused
    kill "$impostor"
    wait "$impostor" || true
    restore_daemons
}

@test "sjoule-plugin makes a plugin for this Slurm from hooks that were built for another" {
    [[ -e $SJOULE_BUILD_DIR/lib/spank_sjoule_mismatched.so ]] || skip 'this build has no tests of its own'
    install -D -m 644 "$SJOULE_BUILD_DIR/lib/spank_sjoule_mismatched.so" built/libsjoule-hooks.so
    cp "$BATS_TEST_DIRNAME/../../src/programs/spank/plugin.c" built/
    SJOULE_PLUGIN_DIR=$PWD/built "$BATS_TEST_DIRNAME/../../packaging/sjoule-plugin" build "${CLUSTER_SLURM_PREFIX:-/usr}"
    sed -i -E "s|[^ ]*/spank_sjoule.so|$PWD/built/spank_sjoule.so|" /etc/slurm/plugstack.conf
    reconfigure
    doctor_on n1 '.check == "plugin" and .status == "ok" and (.detail | contains("/built/"))'
    job=$(submit --energy-report --wrap './workload cpu 1')
    has_report "$job.out"
    measured "$job" '.cpu.seconds >= 0.98'
}

@test "an exclusive job gets the whole meter although Slurm keeps a core for the system" {
    reconfigure 's/^NodeName=n1 .*/& CoreSpecCount=1/'
    job=$(submit -w n1 --exclusive --wrap 'sleep 2')
    measured "$job" '.energy.quality == "measured" and .job.cpus < $all' --argjson all "$(sinfo -h -n n2 -o %c)"
    reconfigure
}

@test "an agent finds its node's name in slurm.conf, or else learns it from the first prolog" {
    restart_as() {
        signal_daemon TERM n1
        cluster-ctl on n1 hostname "$1"
        cluster-ctl start n1 3>&-
    }
    agent_is() { doctor_on n1 '.detail == "sjouled is connected to the hub as \($name)"' --arg name "$1"; }
    sed -i 's/^NodeName=n1 /&NodeHostname=r1c07 NodeAddr=n1 /' /etc/slurm/slurm.conf
    restart_as r1c07
    eventually agent_is n1
    cp slurm.conf.first /etc/slurm/slurm.conf
    restart_as dynamic
    eventually agent_is dynamic
    job=$(submit -w n1 --wrap './workload cpu 1; sleep 2')
    measured "$job" '.cpu.seconds >= 0.98 and (.nodes | map(.name)) == ["n1"]'
    restart_as dynamic
    eventually agent_is n1
}

@test "the hub reads the queue while slurmdbd is down, and a user's long period is asked for in pieces" {
    job=$(submit --wrap './workload cpu 1')
    finish "$job"
    slurmdbd_is_down() { ! pgrep -x slurmdbd; }
    # Some releases report a failure although slurmdbd stops.
    sacctmgr -i shutdown || true
    eventually slurmdbd_is_down
    waiting=$(submit --hold --wrap true)
    eventually job_has "$waiting" '.job.state == "PENDING"'
    scancel "$waiting"

    echo MaxQueryTimeRange=01:00:00 >>/etc/slurm/slurmdbd.conf
    setsid slurmdbd -D </dev/null >>log/slurmdbd.log 2>&1 3>&- &
    is_refused() { { as alice sacct -S now-5hours 2>&1 || true; } | mentions 'Too wide of a date range'; }
    eventually is_refused
    : >no-hub.toml
    has_it_once() {
        as alice env SJOULE_CONFIG="$PWD/no-hub.toml" sjoule jobs --since 5h --format json |
            holds 'map(select(.job.raw_id == $job)) | length == 1 and (.[0].cpu.seconds | . >= 0.9 and . < 1.8)' --argjson job "$job"
    }
    eventually has_it_once
}
