#!/usr/bin/env bats
# jobload and jobgraph, on simulated meters.
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load views

setup_file() {
    setup
    start_busy_job
}

@test "jobload gives each node's and GPU's figures now, and names the idle GPU" {
    job=$(<busy.id)
    eventually load_has "$job" '.[0] | .verdict.id == "idle-gpus" and (.nodes | map(.name)) == ["n1", "n2"]
        and ([.nodes[].gpus[].watts] | (.[:3] | every(near(300; 0.05))) and (.[3] | near(50; 0.05)))
        and every(.nodes[].gpus[]; .idle_watts == 50 and .limit_watts == 400 and .quality == "measured")
        and every(.nodes[]; (.memory_bytes | near(100 | mib; 0.3)) and .memory_limit_bytes == (400 | mib) and (.cpu_utilization | numbers) < 0.2)
        and (.watts | near(1000; 0.1))'
    as alice jobload -j "$job" >load.txt
    has load.txt '^Now +1 of its 4 GPUs is idle: n2 GPU 1\.$'
    has load.txt '^n[12] +GPU [01] +[0-9.]+ W +50 +[#.]{10} +400 ' 4
    has load.txt '.{81}' 0
    [[ $(as alice sjoule load "$job" --format csv | wc -l) == 7 ]]
}

@test "jobload follows a change of power, while the job's mean lags" {
    job=$(<busy.id)
    draw n2 gpu1 380
    eventually load_has "$job" '.[0] | .verdict.id == "busy" and (.nodes[1].gpus[1] | (.watts | near(380; 0.05)) and (.mean_watts | numbers) < 340)'
    draw n2 gpu1 50
}

@test "with no job given it shows all of mine and no one else's, and asks Slurm nothing" {
    as bob jobload | mentions 'You have no running job'
    as bob jobload --format json | holds '. == []'
    run -1 as bob jobload -j "$(<busy.id)"
    [[ $output == *'unknown, or not yours'* ]]
    controller=$(pgrep -xo slurmctld)
    kill -STOP "$controller"
    run as alice timeout 20 jobload --format json
    kill -CONT "$controller"
    ((status == 0))
    holds 'map(.job.id) == [$job] and .[0].watts > 0' --arg job "$(<busy.id)" <<<"$output"
}

@test "a silent node is named, and its old figures do not pass for now" {
    signal_daemon STOP n2
    run jobload -j "$(<busy.id)" --format json
    signal_daemon CONT n2
    holds '.[0] | .watts == null and (.verdict.text | endswith("No answer from n2.")) and .nodes[0].watts > 0
           and (.nodes[1] | .time == null and .watts == null and .memory_bytes == null and every(.gpus[]; .watts == null))' <<<"$output"
}

@test "jobgraph draws a running job in each form, and its name stays text" {
    job=$(<busy.id)
    [[ $(as alice jobgraph -j "$job") == "sjoule-$job.png" ]]
    [[ $(head -c 4 "sjoule-$job.png" | tail -c 3) == PNG ]]
    [[ $(as alice sjoule graph -j "$job" --output picture.SVG) == picture.SVG ]]
    [[ $(xmllint --xpath 'string(//*[local-name() = "title"])' picture.SVG) == "Job $job $HOSTILE_NAME" ]]
    [[ $(xmllint --xpath 'count(//*[local-name() = "script"])' picture.SVG) == 0 ]]
    for words in Power 'Power per GPU' "threshold 100 W" 'GPU use' 'GPU memory' 'GPU temperature' 'GPU clock' 'CPU use' 'limit 400 MiB' I/O Steps; do
        grep -qF "$words" picture.SVG
    done
    as alice jobgraph -j "$job" --format text >chart.txt
    has chart.txt '^n2 GPU 1 ' 5
    run -1 grep -qP '.{81}|[^ -~]' chart.txt
    run -1 as bob jobgraph -j "$job"
    [[ $output == *'unknown, or not yours'* ]]
    run -2 as alice jobgraph -j "$job" -o picture.pdf
    [[ ! -e picture.pdf ]]
}

@test "--watch redraws in place on a terminal, and ends with the job" {
    job=$(<busy.id)
    timeout 120 script -qefc "jobload -j $job --watch -n 1" watch.txt </dev/null >/dev/null 3>&- &
    watcher=$!
    has_frames() { (($(grep -ac $'\e\\[HJob\\|\e\\[H\e\\[1mJob' watch.txt) >= 2)); }
    eventually has_frames
    scancel "$job"
    wait "$watcher"
    grep -aq "job $job has ended" watch.txt
    run -1 jobload -j "$job"
    [[ $output == *"has ended"*"jobgraph -j $job" ]]
}

@test "an ended job's graph adds up to its report, which fits the schema" {
    job=$(<busy.id)
    finish "$job"
    eventually job_has "$job" '.missing == []'
    sjoule report "$job" --format json >"$job.json"
    jobgraph -j "$job" --format json | holds '
        (map(select(.kind == "layer") | (.value // 0) * .seconds * {W: 1, kW: 1e3}[.unit]) | add) as $area
        | $report[0].energy | $area <= 1.01 * .joules and $area >= 0.8 * .joules' --slurpfile report "$job.json"
    fits_schema "$job.json"
    jq '.energy.joules = "12"' "$job.json" >wrong.json
    run ! fits_schema wrong.json
    sjoule run --format json -o run.json -- true
    fits_schema run.json
    sacct -aP -o ALL | sjoule report "$job" --sacct - --format json >accounted.json
    fits_schema accounted.json
}

@test "array tasks go by 123_4, and --energy-report=html writes the page at each one's end" {
    array=$(submit --array 3-4 --mem 100 --energy-report=html --wrap 'until [ -e enough ]; do sleep 0.2; done')
    eventually load_has "$array" "map(.job.id) | sort == [\"${array}_3\", \"${array}_4\"]"
    eventually load_has "${array}_4" "map(.job.id) == [\"${array}_4\"] and .[0].job.elapsed_seconds > 4"
    touch enough
    eventually grep -q 'id="timeline"' "sjoule-${array}_4.html"
    [[ $(stat -c %U "sjoule-${array}_4.html") == alice ]]
    [[ $(as alice jobgraph -j "${array}_3" --format svg) == "sjoule-${array}_3.svg" ]]
    grep -q "Job ${array}_3 " "sjoule-${array}_3.svg"
}

@test "a heterogeneous job is one job, with all of its nodes" {
    job=$(submit --nodelist n1 --mem 100 --wrap 'sleep 600' : --nodelist n2 --mem 100)
    eventually load_has "$job" 'length == 1 and (.[0].nodes | map(.name)) == ["n1", "n2"] and .[0].watts > 0'
    as alice jobload --format json | holds 'length == 1'
    scancel "$job"
}

@test "a job that has not started has nothing to show, and says so" {
    job=$(submit --hold --wrap true)
    eventually sjoule report "$job"
    for program in jobload jobgraph; do
        run -1 "$program" -j "$job"
        [[ $output == *'has not started'* ]]
    done
    sjoule report "$job" --format json >waiting.json
    fits_schema waiting.json
    scancel "$job"
}
