#!/usr/bin/env bats
# Counters, traffic and HDF5. PAPI, the kernel's software events and LIKWID's failure are real; the meters, the traffic and
# LIKWID's success are simulated.
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load cluster

CLOCK=perf::TASK-CLOCK

@test "a two-node MPI job's TASK-CLOCK is its CPU time, and the report shows the spread between its ranks" {
    [[ -z $CLUSTER_SLURM_PREFIX || $(srun --mpi=list 2>&1) == *pmix* ]] || skip 'this Slurm was built without PMIx'
    sed -E 's/^run\s.*/run 1500/' /usr/share/lammps/examples/melt/in.melt >in.melt
    job=$(submit --nodes 2 --energy-counters="papi:$CLOCK,perf::PAGE-FAULTS" --wrap 'srun --mpi=pmix lmp -in in.melt -log none')
    finish "$job"
    has "$job.out" '^Total wall time'
    holds_in "$job.json" '.steps[] | select(.id == "0") | .cpu.seconds as $cpu | $cpu > 1 and (.counters[$clock] / 1e9 | near($cpu; 0.05))' --arg clock "$CLOCK"
    holds_in "$job.json" '(.steps | map(.counters[$clock]) | add) as $all | .counters.events[0]
        | .total == $all and .step == "0" and .tasks == 2 and .least > 0 and .least <= .most and .complete and (.multiplexed | not)' --arg clock "$CLOCK"
    has_report "$job.out"
    has "$job.out" "^Counters $CLOCK +[0-9.]+ s +[0-9.]+ m?s to [0-9.]+ m?s over 2 ranks$"
}

@test "children and orphans are counted, and the job sees nothing of the helper" {
    job=$(submit --export NONE --energy-counters="papi:$CLOCK" --wrap '(./workload cpu 0.5 >orphan &); ./workload cpu 0.5
        until [ -s orphan ]; do sleep 0.1; done; wait
        srun /bin/ls /proc/self/fd >with; srun --energy-counters=none /bin/ls /proc/self/fd >without; exit 3')
    finish "$job"
    [[ -s with ]]
    cmp with without
    holds_in "$job.json" '.job.outcome == "exit 3" and (.steps | map({(.id): .counters[$clock]}) | add
        | .batch > 1e9 and .batch < 1.5e9 and .["0"] > 0 and .["1"] == null)' --arg clock "$CLOCK"
}

@test "counters are off unless asked for, and a bad name is refused at submission" {
    job=$(submit --wrap 'pgrep -cf -- "--count-for-ste[p]" || true')
    finish "$job"
    [[ $(<"$job.out") == 0 ]]
    holds_in "$job.json" '.counters.events == [] and every(.steps[]; .counters == {}) and .io.file_opens == null and .files == []'
    outer=$(submit --energy-counters=papi --wrap 'sbatch --parsable --wrap true >inner; srun /absent || true')
    finish "$outer"
    holds_in "$outer.json" '.counters.events | every(.complete)'
    finish "$(<inner)"
    holds_in "$(<inner).json" '.counters.events == []'
    for value in 'papi:$(touch owned)' likwid:../../etc/passwd vtune; do
        run ! submit "--energy-counters=$value" --wrap true
        [[ $output == *"--energy-counters: "* ]]
    done
}

@test "an event that cannot be had gets one line, and the others are counted" {
    run -0 as alice srun --nodes 2 --ntasks 4 --energy-counters="papi:NO_SUCH_EVENT,$CLOCK" true
    printf '%s\n' "$output" >out
    has out 'Not counted: NO_SUCH_EVENT, since PAPI has no such'
    has out "^Counters $CLOCK .* over 4 ranks"
}

@test "a cancelled job keeps its counts, and one that kills the helper runs on" {
    job=$(submit --energy-counters=papi --wrap './workload cpu 0.3; touch spun; sleep 600')
    eventually test -e spun
    scancel "$job"
    finish "$job"
    holds_in "$job.json" '.counters.events[] | select(.name == $clock) | .total > 3e8' --arg clock "$CLOCK"

    job=$(submit --energy-counters=papi --wrap 'kill -KILL $(pgrep -f -- "--count-for-ste[p] papi $SLURM_JOB_ID "); echo on')
    finish "$job"
    holds_in "$job.json" '.job.state == "COMPLETED" and .counters.events == [] and any(.notes[]; startswith("Some counters are lost"))'
}

@test "real LIKWID, with no MSRs, gets one line and the job runs on" {
    [[ ! -e /dev/cpu/0/msr ]] || skip "this machine has MSRs, so LIKWID may succeed"
    job=$(submit --exclusive --energy-counters=likwid:CLOCK --wrap 'echo ran')
    finish "$job"
    has_report "$job.out"
    has "$job.out" '^ran$'
    has "$job.out" 'LIKWID measured nothing: '
    has "$job.out" ERROR 0
    holds_in "$job.json" '.job.state == "COMPLETED" and .counters.metrics == []'
}

@test "a LIKWID group is measured once on each core of a job, with its pinning unchanged" {
    export LD_LIBRARY_PATH=$CLUSTER_STATE/simulated/likwid
    job=$(submit --nodes 2 --exclusive --energy-counters=likwid:MEM_DP --wrap 'srun sh -c "grep Cpus_allowed_list /proc/self/status; sleep 4"')
    finish "$job"
    has "$job.out" "^$(grep Cpus_allowed_list /proc/self/status)$" 2
    holds_in "$job.json" '.job.cpus as $cpus | .counters | .group == "MEM_DP" and (.metrics | map(.socket_wide) == [false, false, true]
        and (.[0].value | near(0.5; 1e-6)) and (.[1].value | near(500 * $cpus; 0.2)) and (.[2].value | near(1280; 0.2)))'
    has_report "$job.out"
    has "$job.out" '^ +CPI +0.5'

    holds_in "$job.json" 'all(.notes[]; contains("LIKWID") | not)'

    job=$(submit --exclusive --energy-counters=likwid:NONE --wrap true)
    finish "$job"
    holds_in "$job.json" 'any(.notes[]; contains("it has no group NONE"))'
    (($(nproc) > 1)) || return 0
    job=$(submit --energy-counters=likwid:MEM_DP --wrap true)
    finish "$job"
    holds_in "$job.json" '.counters.metrics == [] and any(.notes[]; contains("does not confine the job"))'
}

@test "a node's traffic is a job's only if it had the node" {
    port=n1/sysroot/sys/class/infiniband/mlx5_0/ports/1/counters
    mkdir -p "$port"
    install -m 666 <(echo 1000) "$port/port_rcv_data"
    # A node that had no such device looks for one only every 10 s.
    is_found() { job_has "$(submit --nodelist n1 --wait --wrap 'sleep 1')" '.traffic != []'; }
    eventually is_found
    receive() { submit --nodelist n1 "${@:2}" --wrap "sleep 1; echo $1 | dd of=$port/port_rcv_data conv=notrunc status=none; sleep 1"; }
    alone=$(receive 2024 --exclusive)
    finish "$alone"
    holds_in "$alone.json" '.traffic == [{network: "infiniband", device: "mlx5_0:1", scope: "job", in_bytes: 4096, out_bytes: null, opens: null, stats: null}]'
    sjoule report "$alone" --series --format json | holds 'map(select(.metric == "node_in_bytes").value) | add == 4096'
    (($(nproc) > 1)) || return 0
    sharing=$(receive 3048)
    finish "$sharing"
    sjoule report "$sharing" >out
    has out '^Traffic +InfiniBand mlx5_0:1: 4 KiB in'
    has out 'whole nodes, whoever caused it'
}

@test "one HDF5 file has the whole job, and its power integrates to the report's joules" {
    draw n1 gpu0 300
    job=$(submit -J 'a/b é' --nodes 2 --exclusive --gres gpu:1 --energy-report=hdf5 --energy-counters="papi:$CLOCK" --wrap 'srun ./workload cpu 2; sleep 3')
    finish "$job"
    draw n1 gpu0 50
    eventually test -e "sjoule-$job.h5"
    [[ $(stat -c %U "sjoule-$job.h5") == alice ]]
    h5dump "sjoule-$job.h5" >dump
    has dump 'GROUP "n[12]"' 2

    prints_nothing as alice sjoule report "$job" --format hdf5 --output again.h5
    sed -n '/^```python/,/^```$/p' "$BATS_TEST_DIRNAME/../../docs/hdf5.md" | sed "/^\`\`\`/d; s/sjoule-48211.h5/again.h5/" >example.py
    /usr/bin/python3 example.py | holds 'near($joules; 0.01)' --argjson joules "$(jq .energy.joules "$job.json")"
    /usr/bin/python3 - <<'TEXT'
import json, h5py, numpy
with h5py.File("again.h5") as job:
    assert job.attrs["name"] == "a/b é" == json.loads(job["report"][()])["job"]["name"]
    gpu = job["nodes/n1/gpu_power/GPU-simulated-n1-0"]
    assert abs(numpy.nanmedian(gpu) - 300) < 30, gpu[:]
    assert (gpu.attrs["unit"], gpu.attrs["quality"]) == ("W", "measured") and "NVML" in gpu.attrs["source"]
    clock = job["counters/perf::TASK-CLOCK"]
    assert clock[job["steps/ids"].asstr()[()].split().index("0")] > 3.9e9
TEXT
    run -1 as bob sjoule report "$job" --format hdf5
    [[ $output == *"not yours to see"* ]]
}
