#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load cluster

@test "CPU seconds are within 2% of what the tasks measure themselves, by job, node and step" {
    job=$(submit -N2 --wrap 'srun ./workload cpu 3; srun -N1 -n1 -w n2 ./workload cpu 2; ./workload cpu 2')
    finish "$job"
    holds '.cpu.seconds | near($own; 0.02)' --argjson own "$(self_measured_cpu "$job.out")" <"$job.json"
    holds '.steps | map({(.id): .cpu.seconds}) | add | (.["0"] | near(6; 0.02)) and (.["1"] | near(2; 0.025))' <"$job.json"
    holds '.nodes[1] | .name == "n2" and (.cpu.seconds | near(5; 0.02))' <"$job.json"
}

@test "a job that holds 500 MiB shows that within 5%, whether it is private or shared" {
    for kind in private shared; do
        job=$(submit --mem=1G --wrap "./workload $kind 500 2 3")
        finish "$job"
        holds '.memory | (.peak_bytes | near(500 | mib; 0.05)) and .allocated_bytes == (1024 | mib)
               and (.efficiency | near(0.49; 0.05))' <"$job.json"
    done
}

@test "a peak that lasts no time at all is still seen" {
    job=$(submit --wrap 'sleep 1.2; ./workload private 500 0')
    finish "$job"
    holds '.memory.peak_bytes | near(500 | mib; 0.05)' <"$job.json"
}

@test "page cache is kept apart from memory, and bytes read and written are counted" {
    job=$(submit --wrap 'dd if=/dev/zero of=big bs=1M count=200 status=none; dd if=big of=/dev/null bs=1M count=100 status=none
        until [ -e cache-seen ]; do sleep 0.2; done; rm big')
    eventually job_has "$job" '.memory.cache_peak_bytes > (150 | mib)'
    touch cache-seen
    finish "$job"
    holds '.memory | (.peak_bytes | numbers) < (30 | mib) and .cache_peak_bytes > (150 | mib)' <"$job.json"
    holds '.io | (.read_bytes | near(300 | mib; 0.01)) and (.write_bytes | near(300 | mib; 0.01))' <"$job.json"
}

@test "the I/O of tasks that end at different times is counted once" {
    job=$(submit -N1 -n2 --wrap 'srun sh -c "dd if=/dev/zero of=/dev/null bs=1M count=100 status=none; sleep \$((SLURM_PROCID * 3))"')
    finish "$job"
    holds '.io.write_bytes | near(200 | mib; 0.01)' <"$job.json"
}

@test "a daemon's bytes are kept when it ends, and only such a job's are called a lower bound" {
    daemon='dd if=/dev/zero of=/dev/null bs=1M count=500 status=none; ./workload cpu 0.1; until [ -e daemon-seen ]; do sleep 0.2; done'
    job=$(submit -w n1 --wrap "(setsid sh -c '$daemon' & echo \$! >daemon.pid); while [ -e /proc/\$(cat daemon.pid) ]; do sleep 0.2; done
        dd if=/dev/zero of=/dev/null bs=1M count=100 status=none")
    plain=$(submit -w n2 --wrap 'for i in $(seq 1000); do /bin/true; done; for i in $(seq 40); do srun true; done; sleep 100 &')
    eventually job_has "$job" '.io.write_bytes >= (500 | mib)'
    touch daemon-seen
    finish "$job"
    holds '(.io.write_bytes | near(600 | mib; 0.01)) and (.note_codes | index("io-lower-bound") != null) and .cpu.efficiency > 0' <"$job.json"
    finish "$plain"
    holds '.note_codes | any(test("lower-bound")) | not' <"$plain.json"
}

@test "a file that a daemon wrote is not taken for memory" {
    # While a step runs, /proc's rounding hides up to 40 ms for each of its processes, so the daemon uses more than that.
    job=$(submit --wrap '(setsid sh -c "./workload cpu 0.3; dd if=/dev/zero of=brief bs=1M count=200 status=none; rm brief" & echo $! >brief.pid)
        while [ -e /proc/$(cat brief.pid) ]; do sleep 0.2; done')
    finish "$job"
    holds '(.memory.peak_bytes | numbers) < (30 | mib) and (.note_codes | index("io-lower-bound") != null)' <"$job.json"
}

@test "a job that gives back a node counts once, at each size for its time" {
    job=$(submit -N2 --wrap 'date +%s.%N >began; srun ./workload mixed 1 1 4 /dev/null
        scontrol update job=$SLURM_JOB_ID NumNodes=1; date +%s.%N >shrank; ./workload mixed 1 1 4 /dev/null')
    finish "$job"
    holds '.job | .nodes == ["n1", "n2"] and .cpus == 2 and ((.mean_cpus - 1) * .elapsed_seconds - ($shrank - $began) | fabs < 1)' \
        --argjson began "$(<began)" --argjson shrank "$(<shrank)" <"$job.json"
    holds '($own / (.job.mean_cpus * .job.elapsed_seconds)) as $true | .cpu.efficiency | near($true; 0.1)' \
        --argjson own "$(self_measured_cpu "$job.out")" <"$job.json"
    holds '.missing == [] and .energy.coverage == 1' <"$job.json"
    sjoule jobs "$job" --format json | holds 'length == 1'
}

@test "a two-second job has complete figures" {
    job=$(submit -N2 -t 5 --wrap 'srun sh -c "./workload private 200 1 & ./workload cpu 0.5; wait; sleep 1"')
    finish "$job"
    holds '[(.job | del(.mean_cpus, .last_cpus, .tag))[], .cpu[], .memory[], .time[], .io.read_bytes, .io.write_bytes, .power.mean_watts] | all(. != null)' <"$job.json"
    holds '.energy | .coverage == 1 and .joules > 0 and .joules == .held_joules + .used_joules' <"$job.json"
    holds '(.memory.peak_bytes | near(400 | mib; 0.05)) and .missing == []' <"$job.json"
}

@test "series over time add up to the totals" {
    job=$(submit -N2 --wrap 'srun sh -c "./workload cpu 2; ./workload private 300 3"')
    finish "$job"
    sjoule report "$job" --series --format json | holds '
        def values($metric): map(select(.metric == $metric).value);
        (values("cpu_milliseconds") | add / 1000 | near($job[0].cpu.seconds; 0.01))
        and ((values("cpu_joules") | add) - $job[0].energy.cpu_joules | fabs) <= 2
        and (values("memory_bytes") | length > 6 and (max | near(300 | mib; 0.05)))' --slurpfile job "$job.json"
}

@test "work that joins the extern step, as an adopted ssh session does, is the job's" {
    job=$(submit -w n1 --wrap 'touch started-$SLURM_JOB_ID; until [ -e done-$SLURM_JOB_ID ]; do sleep 0.5; done')
    eventually test -e "started-$job"
    in_extern_step n1 "$job" ./workload cpu 1
    touch "done-$job"
    finish "$job"
    holds '.steps[] | select(.id == "extern") | .cpu.seconds | near(1; 0.05)' <"$job.json"
}

@test "a suspended job pays nothing for its cores, and that time is not in its elapsed" {
    cores=$(sinfo -h -n n1 -o %c)
    job=$(submit -w n1 -c "$cores" --wrap 'touch started-$SLURM_JOB_ID; until [ -e done-$SLURM_JOB_ID ]; do sleep 0.5; done')
    eventually test -e "started-$job"
    scontrol suspend "$job"
    eventually job_has "$job" '.job.suspended_seconds > 0'
    sjoule report "$job" --format json >before.json
    urgent=$(submit -w n1 -c "$cores" --wrap './workload cpu 3')
    finish "$urgent"
    job_has "$job" ".energy.joules == $(jq .energy.joules before.json) and .job.elapsed_seconds - $(jq .job.elapsed_seconds before.json) < 0.5"
    scontrol resume "$job"
    touch "done-$job"
    finish "$job"
    holds '.job.suspended_seconds > 3 and .energy.coverage == 1' <"$job.json"
    sjoule report "$job" >report.txt
    has report.txt 'suspended'
}
