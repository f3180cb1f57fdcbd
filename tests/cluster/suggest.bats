#!/usr/bin/env bats
# A real script is sized from its runs, patched, and submitted again.
load cluster

# script_in FOLDER MIB: a job.sh there that needs that much memory.
script_in() {
    as alice mkdir "$1"
    printf '%s\n' '#!/bin/bash' '#SBATCH --mem=3G -t 600' "$PWD/workload private $2 1" | as alice tee "$1/job.sh" >/dev/null
}

run_in() { (cd "$1" && job=$(submit job.sh) && finish "$job" && echo "$job"); }

setup_file() {
    setup
    script_in small 300
    script_in large 900
    run_in small
    run_in large >large.id
}

@test "the hub sizes a script from its own folder's runs, and the patched script completes with less" {
    as alice sjoule suggest large/job.sh --format json | holds '.suggested.memory_bytes > (1800 | mib)'
    as alice sjoule suggest small/job.sh >advice
    as alice patch small/job.sh <advice
    job=$(run_in small)
    job_has "$job" '.job.state == "COMPLETED" and .memory.allocated_bytes < (1000 | mib) and .time.limit_seconds == 1200'
}

@test "sacct alone lowers the time, and does not trust its samples of so short a job" {
    : >no-hub.toml
    from_sacct() {
        as alice env SJOULE_CONFIG="$PWD/no-hub.toml" sjoule suggest large/job.sh --format json |
            holds ".job_ids == [\"$(<large.id)\"] and .changes == [{option: \"--time\", from: \"600\", to: \"00:20:00\"}]"
    }
    eventually from_sacct
}

@test "another user's runs are not used" {
    run -1 as bob sjoule suggest large/job.sh
    [[ $output == *'no earlier run was found'* ]]
}
