#!/usr/bin/env bash
# Inside tools/cluster, with settings.toml: run.sh DOCS ROUNDS runs real codes, and rewrites the marked parts of
# DOCS/results.md and the pictures in DOCS/results.
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables, and Markdown.
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$0") docs=$1 rounds=$2
# shellcheck source=bench/sides.sh
source "$here/../sides.sh"
# shellcheck source=bench/results/codes.sh
source "$here/codes.sh"
# Without the last, an MPI program that is started alone looks for ssh.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMPI_MCA_ess_singleton_isolated=1
export OMPI_MCA_btl=self,vader
mkdir parts pictures

has_verdict() { sjoule report "$1" --format json | jq -e '.job.state == "COMPLETED"'; }

# run_job NAME OPTION... SCRIPT_TEXT: as alice, in the folder NAME. Prints the job's id.
run_job() {
    local job
    install -d -m 777 "$1"
    job=$(cd "$1" && runuser -u alice -- sbatch --parsable --wait --job-name "$1" --time 10 --output job.out \
        --energy-interval 1 --acctg-freq task=1 "${@:2:$#-2}" --wrap "${*: -1}") || { cat "$1"/*.out >&2; exit 1; }
    until_true has_verdict "$job"
    echo "$job"
}

fenced() { echo '```' && cat && echo '```'; }

row() {
    awk -v source="$1" 'function cell(number, unit, format) { return number ~ /^[0-9]/ ? sprintf(format, number / unit) : "unknown" }
        { print "| " source, cell($1, 1, "%.2f"), cell($2, 2^20, "%.1f"), cell($3, 2^20, "%.1f"), cell($4, 2^20, "%.1f") " |" }' OFS=' | '
}

by_sjoule() {
    sjoule report "$1" --format json |
        jq -r '.steps[] | select(.id == "0") | "\(.cpu.seconds) \(.memory.peak_bytes) \(.io.read_bytes) \(.io.write_bytes)"'
}

by_sacct() {
    sacct --noheader --parsable2 --noconvert --jobs "$1.0" --format TotalCPU,TRESUsageInTot,TRESUsageOutTot | awk -F '|' '
        function amount(list, name) { return match(list, name "=[0-9]+") ? substr(list, RSTART + length(name) + 1, RLENGTH) + 0 : "none" }
        { count = split($1, clock, ":"); for (i = 1; i <= count; i++) seconds = 60 * seconds + clock[i] }
        { print seconds, amount($2, ",mem"), amount($2, "fs/disk"), amount($3, "fs/disk") }' OFMT=%.2f
}

by_time() { awk '{ cpu += $1 + $2; memory += 1024 * $3; read += 512 * $4; written += 512 * $5 } END { print cpu, memory, read, written }' OFMT=%.2f "$@"; }

agent_nanoseconds() { cpu_nanoseconds "$(<n1/sjouled.pid)"; }

# Prints the seconds of one run. With the agent, it adds them and the agent's CPU seconds to NAME/agent.
elapsed() {
    local before start seconds
    [[ $side == without ]] || before=$(agent_nanoseconds)
    start=$EPOCHREALTIME
    # shellcheck disable=SC2086 # It is a command line.
    (cd "$1" && runuser -u alice -- srun --nodelist n1 --ntasks 2 --mpi=pmix $call &>/dev/null)
    seconds=$(awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }')
    until_true queue_is_empty
    [[ $side == without ]] || echo "$seconds $(($(agent_nanoseconds) - before))e-9" >>"$1/agent"
    echo "$seconds"
}

agent_share() {
    awk '{ run += $1; agent += $2 }
        END { printf "The agent used %.1f ms of CPU time a run, or %.3f%% of the two CPUs that the job held.\n", 1000 * agent / NR, 100 * agent / (2 * run) }' "$1"
}

show_code() {
    local job timed size=(--nodelist n1 --ntasks 2 --mem 512M)
    echo "Running $1" >&2
    install -d -m 777 "$1"
    cd "$1"
    "prepare_$1" &>prepare.log || { cat prepare.log >&2 && exit 1; }
    cd ..
    job=$(run_job "$1" "${size[@]}" "srun --mpi=pmix $call >program.out")
    grep -q "${finished[1]}" "$1/${finished[0]}" || { echo "$1 did not finish" >&2 && exit 1; }
    # A job of its own, since Slurm would poll GNU time's I/O and not the program's.
    timed=$(run_job "$1" "${size[@]}" "srun --mpi=pmix sh -c 'exec time -o time.\$SLURM_PROCID -f \"%U %S %M %I %O\" $call'")
    jobgraph -j "$job" --output "pictures/$1.png" >/dev/null
    {
        sjoule report "$job" | fenced
        printf '\n![The job over time](results/%s.png)\n\n' "$1"
        echo '| The `srun` step, by | CPU, s | Peak memory, MiB | Read, MiB | Written, MiB |'
        echo '|---|--:|--:|--:|--:|'
        by_sjoule "$job" | row sjoule
        by_sacct "$job" | row sacct
        by_sjoule "$timed" | row 'sjoule, in a second run'
        by_time "$1"/time.* | row 'GNU time, in that run'
    } >"parts/$1"
    time_both "$rounds" elapsed "$1" >"$1/rounds"
    take_side with
    { echo; added 'Added to its time' "$1/rounds" | sed 's/$/./'; agent_share "$1/agent"; } >>"parts/$1"
}

has_advice() { sjoule report "$1" --format json | jq -e '.advice != []' >/dev/null; }

show_followed() { printf '\nAfter following that:\n\n' && sjoule report "$1" | fenced; }

# Each job adds the last one's advice to its options, until there is none.
show_serial() {
    local job advised options=(--nodes 2 --ntasks-per-node 2 --mem 256M) script='lmp -in ../lammps/in.melt -log none >/dev/null'
    job=$(run_job serial "${options[@]}" "$script")
    has_advice "$job"
    sjoule report "$job" | fenced
    for _ in 1 2 3; do
        read -ra advised < <(sjoule report "$job" --format json | jq -r '.advice[].text' | grep -oP '#SBATCH \K.*' | xargs)
        options+=("${advised[@]}")
        job=$(run_job serial "${options[@]}" "$script")
        show_followed "$job"
        has_advice "$job" || return 0
    done
    false
}

show_steps() {
    local job work='sha256sum /usr/share/lammps/potentials/Cu_mishin1.eam.alloy >/dev/null'
    job=$(run_job steps --mem 256M "for piece in \$(seq 300); do srun $work; done")
    has_advice "$job"
    sjoule report "$job" | fenced
    job=$(run_job steps --mem 256M "for piece in \$(seq 300); do $work; done")
    show_followed "$job"
}

for code in lammps gromacs espresso hpcc; do show_code "$code"; done
show_serial >parts/serial
show_steps >parts/steps
meters=$(sjoule report 1 --format json | jq -r '"\(.energy.quality) (\(.sources | join(", ")))"')
echo "It ran on $(nproc --all) cores of $(sed -n 's/^model name\s*: //p' /proc/cpuinfo | sed -n 1p), with $(scontrol --version), where energy is **$meters**." >parts/machine

awk '/^<!-- end -->/ { skipping = 0 } !skipping
    /^<!-- [a-z]+, by make results -->/ { skipping = 1; part = "parts/" substr($2, 1, length($2) - 1); while ((getline line <part) > 0) print line }
    ' "$docs/results.md" >results.md
cat results.md >"$docs/results.md"
install -d -o "$(stat -c %u "$docs")" "$docs/results"
install -m 644 -o "$(stat -c %u "$docs")" pictures/* "$docs/results/"
echo "$docs/results.md is made again."
