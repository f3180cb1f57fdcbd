# shellcheck shell=bash
# Runs jobs, and edits their scripts as a user would who follows the advice.
load cluster

# For a job's script: the most that the kernel has charged to the job's cgroup, in bytes, on either version of cgroups.
# shellcheck disable=SC2016,SC2034 # The job's shell expands it, and the suite uses it.
PRINT_KERNEL_PEAK='job=$(grep -m 1 -oP "^\d+:memory:\K.*/job_\d+" /proc/self/cgroup || grep -oP "^0::\K.*/job_\d+" /proc/self/cgroup)
    cat "/sys/fs/cgroup/memory$job/memory.max_usage_in_bytes" 2>/dev/null || cat "/sys/fs/cgroup$job/memory.peak"'

# script NAME OPTIONS COMMANDS: writes NAME.sh, with one option on each line.
script() {
    local option
    {
        echo '#!/bin/bash'
        for option in $2; do echo "#SBATCH $option"; done
        echo 'set -e'
        echo "$3"
    } >"$1.sh"
}

# start NAME [USER]: the job's id is left in NAME.id, and its output in NAME.out.
start() { as "${2:-alice}" sbatch --parsable --job-name "$1" --output "$1.out" "$1.sh" >"$1.id"; }

# follow FILE TEXT: removes the options that the text says to remove, and puts each option of its line in place of the
# script's own.
follow() {
    local option
    for option in $(grep -oP 'Remove \K[^.]*' <<<"$2" | grep -oP -- '--[\w=-]+' | xargs); do
        sed -i -E "/^#SBATCH $option([=:]|\$)/d" "$1"
    done
    for option in $(grep -oP 'Try:  #SBATCH \K.*' <<<"$2" | xargs); do
        sed -i -e "/^#SBATCH ${option%%=*}=/d" -e "1a #SBATCH $option" "$1"
    done
}

changes_in() { jq -r '.[].text | select(test("Try:  #SBATCH |Remove "))'; }

# follow_each NAME: writes NAME-all.sh with all of the changes on standard input. If there are several, it also writes
# NAME-1.sh, NAME-2.sh and so on with one each.
follow_each() {
    local changes place
    mapfile -t changes
    cp "$1.sh" "$1-all.sh"
    for place in "${!changes[@]}"; do
        follow "$1-all.sh" "${changes[place]}"
        ((${#changes[@]} > 1)) || continue
        cp "$1.sh" "$1-$((place + 1)).sh"
        follow "$1-$((place + 1)).sh" "${changes[place]}"
    done
}

# held NAME: what Slurm's accounting says of the job, or of each task of the array. The backfill scheduler gives a
# year to a job with no time limit.
held() {
    sacct -nXP --noconvert -j "$(<"$1.id")" -o State,TimelimitRaw,AllocTRES | jq -R 'split("|") |
        (.[2] | [scan("([^,=]+)=([0-9]+)") | {key: .[0], value: (.[1] | tonumber)}] | from_entries) as $tres |
        {state: .[0], sizes: [(.[1] | tonumber? // 525600), $tres.node, $tres.cpu, $tres.mem, $tres["gres/gpu"] // 0]}' | jq -s .
}

has_completed() { held "$1" | holds 'every(.state == "COMPLETED")'; }

# was_safe NAME: each rerun completed, held no more of anything, and held less of something.
was_safe() {
    local file
    held "$1" >"$1.held"
    for file in "$1"-*.id; do
        tail -v -n 20 "${file%.id}.sh" "${file%.id}.out"
        eventually has_completed "${file%.id}"
        # shellcheck disable=SC2016 # They are jq's variables.
        held "${file%.id}" | holds '$before[0][0].sizes as $had | every(.sizes != $had and ([.sizes, $had] | transpose | every(.[0] <= .[1])))' \
            --slurpfile before "$1.held"
    done
}
