#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# File operations, by the real eBPF program, and what else differs in this release of Slurm. A tmpfs stands for a shared file system.
load cluster

setup_file() {
    cluster-ctl on n1 mount --mkdir -t tmpfs -o mode=1777 tmpfs /scratch
    printf '[files]\nshared = ["/scratch"]\n' >/etc/sjoule/sjoule.toml.d/files.toml
    signal_daemon TERM n1
    cluster-ctl start n1
    eventually doctor_says 'file operations are counted$'
}

doctor_says() { doctor_on n1 '.check == "files" and (.detail | test($text))' --arg text "$1"; }

# The plugin holds a step for only 0.1 s, and the emulated agent can take longer to start counting. So a step begins with
# $AWAIT_AGENT, and `once_watched JOB STEP` lets it go on.
AWAIT_AGENT='until [ -e watched-$SLURM_JOB_ID.${SLURM_STEP_ID:-batch} ]; do sleep 1; done'
once_watched() { eventually job_has "$1" "any(.steps[]; .id == \"$2\")" && touch "watched-$1.$2"; }

@test "a job's opens and distinct files are counted, and its neighbour shows none of them" {
    neighbour=$(submit --mem 100 --wrap "$AWAIT_AGENT"'; mkdir /dev/shm/own; ./workload files /dev/shm/own 3000; touch waits; until [ -e opened ]; do sleep 2; done')
    job=$(submit --mem 200 --wrap "$AWAIT_AGENT; until [ -e waits ]; do sleep 1; done; ./workload files /scratch 20000
        srun sh -c '$AWAIT_AGENT; ./workload files /scratch 20000'; touch opened")
    once_watched "$neighbour" batch
    once_watched "$job" batch
    once_watched "$job" 0
    finish "$job"
    finish "$neighbour"
    eventually job_has "$job" '.missing == []'
    sjoule report "$job" --format json >"$job.json"
    holds_in "$job.json" '.files[0] | .mount == "/scratch" and .kind == "shared" and .opens == 40000 and .creates == 20000 and (.distinct_files | near(20000; 0.05))'
    holds_in "$job.json" '(.io.distinct_files | near(20000; 0.05)) and any(.files[]; .type == "proc" and .kind == "system") and any(.advice[]; .id == "many-files")'
    holds_in "$neighbour.json" 'every(.files[]; .kind != "shared") and .io.file_opens > 3000 and .io.file_opens < 6000 and .advice == []'
    echo "# $(jq -c '{io, scratch: .files[0]}' "$job.json")" >&3
    is_a_habit() { sjoule advise --user alice --format json | mentions many-files; }
    eventually is_a_habit
}

@test "each kind of operation is counted, and a loop on squeue gets advice" {
    printf '[advice.slurm-polling]\nattention = 8\n' >/etc/sjoule/sjoule.toml.d/polling.toml
    signal_daemon TERM hub
    cluster-ctl start hub
    cluster-ctl on n1 sh -c 'mkdir -p /scratch/env/site-packages/a; touch /scratch/env/site-packages/a/b.py /scratch/own.py'
    job=$(submit --wrap "$AWAIT_AGENT"'; for i in 1 2 3 4 5 6 7 8; do squeue; done; sinfo
        dd if=/dev/zero of=/scratch/data bs=100 count=30; dd if=/scratch/data of=/dev/null bs=1000; flock /scratch/data true
        cat /scratch/env/site-packages/a/b.py /scratch/own.py /scratch/absent; test -e /scratch/absent; test -e /scratch/data')
    once_watched "$job" batch
    finish "$job"
    eventually job_has "$job" '.missing == [] and .io.slurm_queries == 9 and any(.advice[]; .id == "slurm-polling")'
    job_has "$job" '.files[] | select(.mount == "/scratch") | .writes == 30 and .small_transfers == 30 and .write_bytes == 3000 and .reads == 3 and .read_bytes == 3000
        and .locks == 1 and .python_opens == 1 and .failed_lookups == 2 and .stats >= 1 and .creates == 1 and (.distinct_files | numbers) <= 3'
}

@test "counters and --carbon-delay work with this Slurm, and Debian's ban on counters gets one line" {
    cp /host/usr/lib/x86_64-linux-gnu/lib{papi.so.*,pfm.so.4} /usr/lib/x86_64-linux-gnu/
    counted() { submit --energy-counters=papi:perf::TASK-CLOCK "$@" --wrap 'srun ./workload cpu 1'; }
    echo 3 >/proc/sys/kernel/perf_event_paranoid
    job=$(counted --carbon-delay=1h 2>sbatch.err)
    has sbatch.err 'may wait for cleaner electricity'
    finish "$job"
    eventually job_has "$job" '.job.state == "COMPLETED" and .carbon.plan != null and any(.notes[]; contains("perf_event_paranoid is 3"))'
    echo 2 >/proc/sys/kernel/perf_event_paranoid
    job=$(counted)
    # Counting begins at exec. The workload's second includes Slurm's work before that, which is slow in the emulator.
    eventually job_has "$job" '.steps[] | select(.id == "0") | .counters["perf::TASK-CLOCK"] / 1e9 > 0.5'
    finish "$job"
}

@test "where the kernel refuses eBPF, file operations are null and doctor says why" {
    signal_daemon TERM n1
    cluster-ctl on n1 setpriv --bounding-set -bpf,-perfmon,-sys_admin sjouled &>>log/n1-sjouled.log 3>&- &
    agent=$!
    eventually doctor_says 'not counted, since the kernel refused the eBPF program: Operation not permitted'
    job=$(submit --wrap 'cat /etc/passwd')
    eventually job_has "$job" '.job.outcome == "exit 0" and .io.read_bytes > 0 and .io.file_opens == null and .files == []'
    kill "$agent"
}

# Last, since Slurm starts no job once a hierarchy of v1 exists.
@test "on cgroup v1 the same program follows the freezer" {
    mount --mkdir -t cgroup -o freezer freezer /run/freezer
    mkdir /run/freezer/step
    "$SJOULE_BUILD_DIR/bench/file-watch-cost" /run/freezer/step 1
}
