#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# Whoever reads the output of srun, salloc or a job never waits for a report that is late.
load cluster

teardown() { restore_daemons; }

report_is_running() { pgrep -f -- "sjoule report $1 --at-job-en[d]"; }

# The report's process is still trying, and all that it has open of its caller's is /dev/null.
report_has_let_go() {
    local pid
    pid=$(report_is_running "$1") && [[ $(readlink "/proc/$pid/fd/"{0,1,2} | sort -u) == /dev/null ]]
}

# read_through pipe|socket COMMAND...: gives COMMAND one end as descriptors 1, 2 and 7, and prints what it wrote.
# It fails if any process still holds that end once COMMAND has exited.
read_through() {
    as alice /usr/bin/python3 -c 'import os, socket, subprocess, sys
ours, theirs = os.pipe() if sys.argv[1] == "pipe" else (end.detach() for end in socket.socketpair())
subprocess.run(["sh", "-c", "exec \"$@\" 7>&1", "sh"] + sys.argv[2:], stdout=theirs, stderr=theirs, check=True)
os.close(theirs)
os.set_blocking(ours, False)
while text := os.read(ours, 65536):
    sys.stdout.buffer.write(text)' "$@"
}

@test "with the hub hung, no process holds a pipe or a socket once srun or salloc has exited" {
    signal_daemon STOP hub
    for program in srun salloc; do
        for kind in pipe socket; do
            read_through "$kind" "$program" --quiet --energy-report=text,html sh -c 'echo $SLURM_JOB_ID' >"$program-$kind"
            report_is_running "$(head -n 1 "$program-$kind")"
        done
    done
    signal_daemon CONT hub
    for file in {srun,salloc}-{pipe,socket}; do
        job=$(head -n 1 "$file")
        has_report "sjoule-$job.txt"
        eventually test -s "sjoule-$job.html"
    done
}

@test "a caller is told where a late report will be, and a terminal is let go too" {
    signal_daemon STOP hub
    as alice script --quiet --command "srun --energy-report sh -c 'echo \$SLURM_JOB_ID >id'" /dev/null </dev/null >terminal
    job=$(<id)
    has terminal "no energy report yet.*sjoule-$job.txt.*sjoule report $job"
    eventually report_has_let_go "$job"
    signal_daemon CONT hub
    has_report "sjoule-$job.txt"
}

@test "a late report waits for the node, when the hub comes back before the agent has reconnected" {
    signal_daemon TERM hub
    signal_daemon STOP n1
    job=$(as alice srun --nodelist n1 --energy-report sh -c 'sleep 1; echo $SLURM_JOB_ID' 2> >(cat >/dev/null))
    cluster-ctl start hub 3>&-
    eventually job_has "$job" '.job.state == "COMPLETED"'
    eventually report_is_running "$job"
    signal_daemon CONT n1
    has_report "sjoule-$job.txt"
    has "sjoule-$job.txt" 'sent no readings|^Energy +unknown' 0
}

@test "a late report is added to a log file, unless something else has written there since" {
    signal_daemon STOP hub
    for name in kept reused; do
        as alice srun --energy-report sh -c "echo \$SLURM_JOB_ID >$name.id" 2>"$name.log"
        eventually has "$name.log" 'no energy report yet'
    done
    echo 'other data' >reused.log
    signal_daemon CONT hub
    has_report kept.log
    has_report "sjoule-$(<reused.id).txt"
    cmp reused.log <(echo 'other data')
}

@test "the reader of a batch job's FIFO sees its end while the hub is still hung" {
    as alice mkfifo fifo
    signal_daemon STOP hub
    job=$(submit -N2 --output=fifo --energy-report=text,html --wrap 'echo data')
    cat fifo >from-fifo
    report_is_running "$job"
    has from-fifo '^data$'
    signal_daemon CONT hub
    # On a busy machine the report can miss the second that the job waits.
    eventually grep -q '^Energy ' from-fifo "sjoule-$job.txt"
}

@test "a pipe that is full or closed neither stops srun nor changes its status, and the report is kept" {
    for state in full closed; do
        run -0 as alice /usr/bin/python3 -c 'import fcntl, os, subprocess, sys
ours, theirs = os.pipe()
if sys.argv[1] == "full":
    os.write(theirs, b"x" * fcntl.fcntl(theirs, fcntl.F_GETPIPE_SZ))
else:
    os.close(ours)
sys.exit(subprocess.run(sys.argv[2:], stderr=theirs, timeout=60).returncode)' \
            "$state" srun --quiet --energy-report sh -c 'echo $SLURM_JOB_ID'
        has_report "sjoule-$output.txt"
    done
}
