#!/usr/bin/env bats
# The hub writes jobs' energy into the accounting of Slurm 25.11 or later. cluster.monitoring has an older one's refusal.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load cluster

setup_file() {
    [[ ! $(sacctmgr --version) =~ \ (2[0-4][.]|25[.]05) ]] || skip "it needs Slurm 25.11"
    setup
    draw n1 gpu0 300
}

sql() { mariadb --no-defaults --skip-ssl --socket=/run/mariadb/socket --skip-column-names slurm_acct_db --execute "$1"; }
energies_of() { sacct -nXP --duplicates --jobs "$1" -o JobID,ConsumedEnergyRaw | awk -F '|' -v id="$1" '$1 == id { print $2 + 0 }' | xargs; }
joules_of() { sjoule report "$1" --format json | jq -e .energy.joules; }
is_written() { [[ $(energies_of "$1") == "${2:-}$(joules_of "$1")" ]]; }
writes() { sql "SELECT count(*) FROM txn_table WHERE actor = 'sjoule'"; }
hub_says() { may_exit 1 sjoule doctor --format json | jq -r '.[] | select(.check == "write_energy").detail' | mentions "$1"; }

@test "without an operator's rights nothing is written until the remedy is followed" {
    sacctmgr -i delete user sjoule
    restart_hub_with 'accounting.write_energy = true'
    eventually hub_says 'sjoule is not an operator'
    job=$(submit --gres gpu:1 --wrap 'sleep 2')
    finish "$job"
    [[ $(energies_of "$job") == 0 ]]
    read -ra remedy < <(may_exit 1 sjoule doctor --format json | jq -r '.[] | select(.check == "write_energy").remedy | capture("Run: sacctmgr (?<words>[^.]*)").words')
    sacctmgr -i "${remedy[@]}"
    restart_hub_with 'accounting.write_energy = true'
    eventually is_written "$job"
    eventually hub_says '1 written, 0 waiting$'
    echo "$job" >first.id
}

@test "each task, component and last attempt gets its own figure, once" {
    array=$(submit --array 1-2 --mem 100 --wrap 'sleep $((2 * SLURM_ARRAY_TASK_ID))')
    eventually queue_is_empty
    pair=$(submit --nodelist n1 --mem 100 --gres gpu:1 --wrap 'sleep 2' : --nodelist n2 --mem 100)
    eventually queue_is_empty
    requeued=$(submit --mem 100 --wrap '[ -n "$SLURM_RESTART_COUNT" ] && sleep 2 || { sleep 4; scontrol requeue $SLURM_JOB_ID; sleep 60; }')
    restart_now "$requeued"
    finish "$requeued"
    eventually hub_says ' 0 waiting, 1 requeued or resized$'
    is_written "${array}_1"
    is_written "${array}_2"
    is_written "$requeued" '0 '
    sjoule jobs "$pair" --format json >pair.json
    for component in 0 1; do
        holds_in pair.json 'map(select(.job.id == $id).energy.joules) == [$joules]' --arg id "$pair+$component" --argjson joules "$(energies_of "$pair+$component")"
    done
    [[ $(writes) == 6 ]]
    # Not even a hub that has forgotten what it wrote does it again.
    signal_daemon TERM hub
    as sjoule sqlite3 hub/sjoule.db 'UPDATE energy_writes SET state = 0, tries = 0, joules = NULL'
    cluster-ctl start hub
    eventually hub_says ' 0 waiting, 1 requeued or resized, 6 with a figure already$'
    [[ $(writes) == 6 ]]
}

@test "a dump gives the written figure as it is, and the hub still gives its own" {
    job=$(<first.id)
    sacct -P --jobs "$job" -o ALL >dump.txt
    sacct --json --jobs "$job" >dump.json
    printf 'accounting.scope = "components"\n' >elsewhere.toml
    for dump in dump.txt dump.json; do
        SJOULE_CONFIG=$PWD/elsewhere.toml sjoule jobs "$job" --sacct "$dump" --format json |
            holds '.[0] | .energy.joules == $joules and .energy.quality == "accounting" and .energy.meter_joules == null and
                   any(.note_codes[]; . == "energy-written-later")' --argjson joules "$(joules_of "$job")"
    done
    sjoule usage --format json >before.json
    sjoule import --sacct dump.txt
    job_has "$job" '.energy.quality != "accounting"'
    sjoule usage --format json | holds '.[0].joules == $before[0][0].joules' --slurpfile before before.json
}

@test "a job that lacks a node's readings gets no figure until they arrive" {
    signal_daemon TERM n2
    job=$(submit --nodes 2 --mem 100 --wrap 'sleep 2')
    finish "$job"
    eventually hub_says '1 not wholly measured'
    [[ $(energies_of "$job") == 0 ]]
    # The node's counters have run on.
    cluster-ctl start n2
    eventually is_written "$job"
    job_has "$job" '.energy.coverage == 1 and every(.nodes[]; .energy.joules > 0)'
}

# The hub's schedule rests on this. The job is moved into the past, and is then changed as the hub would do it.
@test "sreport counts a job's energy in each hour that is added up again, and StartTime limits those" {
    job=$(as bob sbatch --parsable --output /dev/null --mem 100 --wrap 'sleep 1')
    finish "$job"
    signal_daemon TERM hub
    # A new cluster's first sums go back to its start.
    sacctmgr -i rollup
    hour=$(date -d "$(date '+%F %H:00')" +%s)
    sql "UPDATE test_job_table SET time_submit = $hour - 9000, time_eligible = time_submit, time_start = time_submit, time_end = $hour - 1800
         WHERE id_job = $job; UPDATE test_event_table SET time_start = $hour - 36000"
    local_time() { date -d "@$((hour + $1))" +%FT%T; }
    counted_after() {
        sacctmgr -i modify job where "JobID=$job" "$@" set TRES=energy=1000 >&2
        sacctmgr -i rollup >&2
        sreport -nP -t seconds -T energy cluster AccountUtilizationByUser user=bob "start=$(local_time -14400)" "end=$(local_time 0)" format=used
    }
    counted_after "StartTime=$(local_time -1800)" | mentions -x 1000
    counted_after | mentions -x 3000
    # The manual's way to remove a figure.
    sacctmgr -i modify job where "JobID=$job" StartTime=now set TRES=energy=0
    [[ $(energies_of "$job") == 0 ]]
}
