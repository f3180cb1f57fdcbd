#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# Marks, on simulated meters whose watts are the truth. Each job notes when it changed them.
load views

setup_file() {
    cd "$CLUSTER_DIR" || return
    cat >helpers.sh <<'TEXT'
note_time() { echo "$EPOCHREALTIME" >>"$SLURM_JOB_ID.times"; }
await() { until [ -e "$SLURM_JOB_ID.$1" ]; do sleep 0.1; done; }
TEXT
    sed -n '/^```python$/,/^```$/{/^```/!p}' "$BATS_TEST_DIRNAME/../../docs/phases.md" >example.py
    sed '/^mark("phase train")/,$d' example.py >marks.py
}

teardown() {
    for control in "$CLUSTER_DIR"/n?/*.watts; do echo 50 >"$control"; done
    if [[ -n ${stops_daemons:-} ]]; then restore_daemons; fi
}

# The seconds between the times that a job noted.
noted_seconds() { jq -sc '[range(1; length) as $i | .[$i] - .[$i - 1]]' "$1.times"; }

phases_add_up() {
    holds '. as $job | every("joules", "cpu_joules", "gpu_joules"; . as $part | ([$job.phases[].energy[$part]] | add) == $job.energy[$part])
           and (([.phases[].elapsed_seconds] | add) - .job.elapsed_seconds | fabs) < 0.01' <"$1"
}

@test "a phase that one node marks has the energy of both nodes, in every format" {
    cat >two.sh <<'TEXT'
#!/bin/bash -e
. ./helpers.sh
srun -J 'warm <i>up' true
sjoule mark 'load <b>'; note_time
sleep 10
sjoule mark train; note_time
echo 350 | tee n1/cpu0.watts n2/cpu0.watts >n2/gpu1.watts
srun -J epochs sleep 10
echo 50 | tee n1/cpu0.watts n2/cpu0.watts >n2/gpu1.watts
sjoule mark save --done 500; note_time
srun sleep 3
TEXT
    job=$(submit -N2 -c "$(sinfo -h -n n1 -o %c)" --gres=gpu:2 -J melt --energy-tag='paper <u>' --energy-report=text,json two.sh)
    finish "$job"
    eventually test -s "sjoule-$job.json"
    sjoule jobs "$job" --format json | jq '.[0]' >listed.json
    # Six meters idle at 50 W, and three of them draw 300 W more in training. n2 is read once a second.
    for report in "$job.json" "sjoule-$job.json" listed.json; do
        holds '(.phases | map(.name)) == ["(start)", "load <b>", "train", "save"]
               and (.phases[1] | (.elapsed_seconds | near($t[0]; 0.03)) and (.energy.joules | near(300 * $t[0]; 0.1)))
               and (.phases[2] | (.elapsed_seconds | near($t[1]; 0.03)) and (.energy.joules | near(1200 * $t[1]; 0.04))
                    and (.energy.gpu_joules | near(500 * $t[1]; 0.04)) and (.gpu_utilization | near(300 / 350 / 4; 0.15))
                    and (.energy.quality == "measured") == (.interpolated_seconds == 0) and .interpolated_seconds < 3)
               and .work.units == 500 and (.energy.joules as $all | .work.joules_per_unit | near($all / 500; 1e-9))
               and .job.name == "melt" and [.steps[] | select(.id | test("^[0-9]")) | .name] == ["warm <i>up", "epochs", null]' \
            --argjson t "$(noted_seconds "$job")" <"$report"
        phases_add_up "$report"
    done
    fits_schema "$job.json"
    has "$job.out" 'tag paper <u>'
    has "$job.out" '^Work +500 units, [0-9.]+ J for each$'
    has "$job.out" '^ +train +1[0-9.]+s +[0-9.]+ Wh +[0-9]+% '
    has "$job.out" '^ +1 epochs '

    sjoule graph -j "$job" --format text | mentions -E '^Phases .*\|load <b>.*\|train'
    sjoule graph -j "$job" --format svg --output graph.svg
    xmllint --noout graph.svg
    has graph.svg '>train: [0-9.]+ Wh<'
    has graph.svg '>1 epochs<'
    sjoule graph -j "$job" --format html --output page.html
    has page.html 'load <b>|warm <i>|paper <u>' 0
    mentions 'load &#60;b&#62;' <page.html
    mentions 'tag paper &#60;u&#62;' <page.html
    sjoule report "$job" --format hdf5 --output job.h5
    /usr/bin/python3 - "$job.json" <<'TEXT'
import h5py, json, sys
job, report = h5py.File("job.h5"), json.load(open(sys.argv[1]))
lines = lambda path: job[path].asstr()[()].splitlines()
assert lines("phases/names") == ["(start)", "load <b>", "train", "save"]
assert list(job["phases/joules"]) == [phase["energy"]["joules"] for phase in report["phases"]]
assert list(job["phases/spans/phase"]) == [0, 1, 2, 3]
assert lines("steps/names")[-3:] == ["warm <i>up", "epochs", ""]
assert job.attrs["tag"] == "paper <u>" and job.attrs["work_units"] == 500
TEXT
}

@test "a job on one node is read at its marks, and is advised when its GPU waits through the first phase" {
    cat >wait.sh <<'TEXT'
#!/bin/bash -e
. ./helpers.sh
sleep 1.2
sjoule mark prepare; note_time
sleep 8
sjoule mark train; note_time
echo 400 | tee n1/gpu0.watts >n1/gpu1.watts
sleep 5
echo 50 | tee n1/gpu0.watts >n1/gpu1.watts
sjoule mark end; note_time
TEXT
    job=$(submit -w n1 --gres=gpu:1 wait.sh)
    finish "$job"
    holds '(.phases[1] | (.energy.gpu_joules | near(50 * $t[0]; 0.1)) and .gpu_utilization < 0.05)
           and (.phases[2] | (.energy.gpu_joules | near(400 * $t[1]; 0.04)) and .gpu_utilization > 0.9)
           and .work.units == null and any(.advice[]; .id == "gpu-waits" and (.text | test("first phase.*prepare")))' \
        --argjson t "$(noted_seconds "$job")" <"$job.json"
    phases_add_up "$job.json"
}

@test "ranks that send the same marks, some of them late, multiply neither phases nor work" {
    cat >ranks.py <<'TEXT'
import os, time
from marks import mark
def await_file(name):
    while not os.path.exists(name): time.sleep(0.05)
job, rank = os.environ["SLURM_JOB_ID"], int(os.environ["SLURM_PROCID"])
# Each rank starts when the one before it has sent all of its marks.
if rank > 0: await_file(f"{job}.rank{rank - 1}")
for epoch in 1, 2, 3:
    mark("phase train", wait=5); time.sleep(0.1)
    mark("phase check", wait=5); time.sleep(0.1)
    mark(f"done {100 * epoch}", wait=5)
open(f"{job}.rank{rank}", "w")
TEXT
    job=$(submit -N2 --wrap 'srun -N2 -n6 --overcommit /usr/bin/python3 -B ranks.py; srun -N1 -w n2 sjoule mark train')
    finish "$job"
    holds '[.phases[] | [.name, (.spans | length)]] == [["(start)", 1], ["train", 4], ["check", 3]] and .work.units == 300' <"$job.json"
    phases_add_up "$job.json"
}

@test "the manual's Python works in a job, under sjoule run inside a job, and outside any job" {
    job=$(submit --wrap 'sjoule run --format json --output inner.json -- /usr/bin/python3 example.py')
    direct=$(submit --wrap '/usr/bin/python3 example.py')
    finish "$job"
    finish "$direct"
    for report in inner.json "$direct.json"; do
        holds '(.phases | map(.name)) == ["(start)", "train", "save"] and .work.units == 1000' <"$report"
    done
    holds '.phases[1].name == "train" and .work.units == 1000' <"$job.json"
    prints_nothing as alice /usr/bin/python3 example.py
}

@test "a step's name does not become the job's, even before the hub has asked Slurm" {
    stops_daemons=yes
    signal_daemon STOP hub
    as alice salloc -J outer -w n1 srun -J inner sh -c 'echo $SLURM_JOB_ID >named.id; until [ -e named.seen ]; do sleep 0.1; done' &
    eventually test -s named.id
    cluster-ctl on n1 sjoule report "$(<named.id)" --format json >named.json
    touch named.seen
    wait $!
    holds '.job.name == "outer" and any(.steps[]; .id == "0" and .name == "inner")' <named.json
}

@test "a million marks are bounded, and neither they nor another user change a neighbour's marks" {
    cat >flood.py <<'TEXT'
import os
from marks import mark
job, count = os.environ["SLURM_JOB_ID"], 0
while count < 1_000_000 or not os.path.exists(f"{job}.enough"):
    count += 1
    mark(f"phase {count} " + "x" * 300, wait=0)
    if count == 10_000: open(f"{job}.flooding", "w")
TEXT
    agent=$(pid_of n1)
    flood=$(as bob sbatch --parsable --output=%j.out -w n1 --wrap '/usr/bin/python3 -B flood.py')
    eventually test -e "$flood.flooding"
    job=$(submit -w n1 --wrap '. ./helpers.sh; for i in $(seq 20); do sjoule mark "p$i" --done "$i"; done; await go')
    eventually job_has "$job" '.work.units == 20'
    cluster-ctl on n1 runuser -u bob -- env SJOULE_MARKS="/run/sjoule/marks/$job" sjoule mark forged --done 99
    touch "$job.go" "$flood.enough"
    finish "$job"
    finish "$flood"
    holds '(.phases[1:] | map(.name)) == [range(1; 21) | "p\(.)"] and .work.units == 20
           and all(.note_codes[]; startswith("marks") | not)' <"$job.json"
    holds '(.phases | length) == 258 and .phases[-1].name == "(later phases)" and every(.phases[]; .name | length <= 64)
           and (.note_codes | index("too-many-phases") and index("marks-too-fast"))' <"$flood.json"
    phases_add_up "$flood.json"
    [[ $(pid_of n1) == "$agent" && -e /proc/$agent ]]
    prints_nothing cluster-ctl on n1 ls /run/sjoule/marks
}

@test "marks outlast a hub outage and a killed agent, and fail no job meanwhile" {
    stops_daemons=yes
    cat >faults.sh <<'TEXT'
#!/bin/bash -e
. ./helpers.sh
export SJOULE_CONFIG=$PWD/helpers.sh
sjoule mark first --done 7
await stalled
sjoule mark second; note_time
for i in $(seq 30); do sjoule mark --done 8; done
sleep 2
touch "$SLURM_JOB_ID.sent"
await dead
sjoule mark lost
sjoule mark --done $unset
sjoule mark --done many
touch "$SLURM_JOB_ID.survived"
await back
sjoule mark first; note_time
TEXT
    job=$(submit -w n1 faults.sh)
    eventually job_has "$job" '.phases[1].name == "first"'
    signal_daemon KILL hub
    signal_daemon STOP n1
    touch "$job.stalled"
    eventually test -e "$job.sent"
    signal_daemon CONT n1
    eventually cluster-ctl on n1 grep -qa second /run/sjoule/checkpoint
    signal_daemon KILL n1
    touch "$job.dead"
    eventually test -e "$job.survived"
    cluster-ctl start n1
    touch "$job.back"
    eventually slurm_says "$job" 'COMPLETED|0:0'
    cluster-ctl start hub
    eventually job_has "$job" '.missing == [] and .job.end != null'
    finish "$job"
    # The mark that waited for the stalled agent has the time at which it was sent.
    holds '[.phases[] | [.name, (.spans | length)]] == [["(start)", 1], ["first", 2], ["second", 1]] and .work.units == 8
           and (.phases[2].elapsed_seconds - $t[0] | fabs) < 1 and (.note_codes | index("marks-maybe-lost"))' \
        --argjson t "$(noted_seconds "$job")" <"$job.json"
    phases_add_up "$job.json"
    has "$job.out" "done takes a number from 0 to 1e30, not 'many'"
}
