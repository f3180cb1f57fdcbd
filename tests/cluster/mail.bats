#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jobs' variables.
# sjoule-mail under the real slurmctld, with a SlurmUser that is not root. tests/cli/mail.bats has bad input and floods.
load cluster
load ../support/mail

setup_file() {
    cd "$CLUSTER_DIR" || return
    install "$SJOULE_BUILD_DIR/bin/sjoule-mail" "$CLUSTER_STATE/bin/"
    ln -s "$CLUSTER_STATE/bin/sjoule-mail" /run/sjoule-mail
    make_mailbox
    mail_settings
    cp /etc/sjoule/sjoule.toml sjoule.toml.first
    # Slurm's shortest limit is a minute, so this job runs beside the first tests.
    submit -J too-long -w n2 -t 1 --mem 50 --mail-type FAIL,TIME_LIMIT --wrap 'sleep 600' >too-long.id
}

teardown() {
    cat syslog
    : >syslog
    mail_settings
    cp sjoule.toml.first /etc/sjoule/sjoule.toml
}

mail_settings() {
    printf '%s\n' "program = $CLUSTER_DIR/stand-ins/mail" "path = $CLUSTER_DIR/stand-ins:$CLUSTER_PATH" "$@" >/etc/sjoule/mail.conf
}

# has_text_of COMMAND...: the body starts with exactly what that command prints now.
has_text_of() { diff <("$@" && echo) <(sed '/^For the latest figures/,$d' body); }

is_waiting() { compgen -G '/dev/shm/sjoule-mail-*/work-*'; }

# end_with_agent_stopped NAME: the job's mail then waits for n1's figures.
end_with_agent_stopped() {
    job=$(submit -J "$1" -w n1 --mail-type END --wrap "until [ -e $1.go ]; do sleep 0.2; done")
    eventually each_node_has_sent "$job"
    signal_daemon STOP n1
    touch "$1.go"
    eventually job_has "$job" '.job.state == "COMPLETED"'
    eventually is_waiting
}

@test "the mail at the end has the whole report, and the one at the start is Slurm's own" {
    job=$(submit -J whole -w n1 --mail-type BEGIN,END --mail-user a@example.invalid,b@example.invalid --wrap 'srun sleep 2')
    receive "^Slurm Job_id=$job Name=whole Began"
    [[ ! -s body && $(<recipient) == a@example.invalid,b@example.invalid ]]
    receive "^Slurm Job_id=$job Name=whole Ended, Run time [0-9:]+, COMPLETED, ExitCode 0$"
    [[ $(<recipient) == a@example.invalid,b@example.invalid && $(<sender) == slurm ]]
    has body "^Job $job whole .*COMPLETED"
    has body '^Energy .*100% of the run'
    has_text_of as alice sjoule report "$job"
    [[ ! -s syslog ]]
}

@test "a job that fails or runs out of memory gets its report" {
    failed=$(submit -w n1 --mail-type FAIL --wrap 'exit 3')
    receive "Job_id=$failed .* Failed"
    has body 'FAILED \(exit 3\)'
    killed=$(submit -w n1 --mem 30 --mail-type FAIL --wrap 'exec tail /dev/zero')
    receive "Job_id=$killed .* Failed"
    has body 'It ran out of memory'
}

@test "a cancelled job's report includes the time that it took to stop" {
    job=$(submit -w n1 --mail-type END --wrap 'trap "sleep 3; head -c 50M /dev/zero >late; exit" TERM; touch trapped; while :; do sleep 0.2; done')
    eventually test -e trapped
    scancel "$job"
    receive "Job_id=$job .*CANCELLED"
    has body '^I/O .* 5[01][.0-9]* MiB written'
}

@test "each attempt of a requeued job gets its own report" {
    job=$(submit -J again -w n1 --mail-type END,REQUEUE --wrap '[ -n "$SLURM_RESTART_COUNT" ] || { touch first-run; sleep 600; }')
    eventually test -e first-run
    scontrol requeue "$job"
    restart_now "$job"
    receive "Job_id=$job .* Requeued"
    has body "^Job $job again +alice.*REQUEUED"
    has body "run: sjoule report $job --attempt 0$"
    receive "Job_id=$job .* Ended"
    has body "^Job $job again \(restart 1\) .*COMPLETED"
}

@test "an array gets one summary of all its tasks, or under ARRAY_TASKS a report for each" {
    job=$(submit --array 1-4 --mem 50 --mail-type END,FAIL --wrap 'sleep 1; [ $SLURM_ARRAY_TASK_ID != 2 ]')
    receive "^Slurm Array Summary Job_id=${job}_\* .* Failed"
    has body '^  tasks +3 COMPLETED, 1 FAILED$'
    has_text_of as alice sjoule jobs "$job" --arrays
    job=$(submit --array 1-2 --mem 50 --mail-type END,ARRAY_TASKS --wrap true)
    for task in 1 2; do
        receive "^Slurm Array Task Job_id=${job}_$task "
        has_text_of as alice sjoule report "${job}_$task"
    done
}

@test "an array that is cancelled half way gets a summary" {
    job=$(submit --array 1-5%1 -w n1 --mail-type END --wrap '[ $SLURM_ARRAY_TASK_ID = 1 ] || { touch second-task; sleep 600; }')
    eventually test -e second-task
    scancel "$job"
    # Slurm may send one summary for the running task and one for the waiting ones.
    eventually mails_about "^Slurm Array Summary Job_id=${job}_\* "
    for subject in $(mails_about "Job_id=${job}_"); do
        has "${subject%/*}/body" '^  tasks .*1 COMPLETED'
        has "${subject%/*}/body" '^  tasks .*4 CANCELLED'
        has "${subject%/*}/body" 'may be incomplete' 0
    done
}

@test "a job that never started gets Slurm's own mail" {
    job=$(submit --hold --mail-type END --wrap true)
    scancel "$job"
    receive "Job_id=$job .*CANCELLED"
    [[ ! -s body && ! -s syslog ]]
}

@test "a name does not choose another job, and an address does not become an option" {
    other=$(as bob sbatch --parsable -J secret -w n1 --output /dev/null --wrap true)
    finish "$other"
    name="Slurm Array Summary Job_id=${other}_* ($other) Name=\$(touch expanded)"$'\nBcc: bob'
    job=$(submit -J "$name" -w n1 --mail-type END --mail-user=-Eoption --wrap true)
    receive "^Slurm Job_id=$job Name=.*touch expanded\) Bcc: bob Ended"
    [[ $(<recipient) == alice ]]
    has body "^Job $job Slurm Array"
    has body 'secret|^Bcc' 0
    has body 'mail-user is not a mail address'
}

@test "a job that reaches its limit gets its report in the mail of its failure" {
    job=$(<too-long.id)
    PATIENCE_SECONDS=180 receive "Job_id=$job .* Failed.*TIMEOUT"
    has body "^Job $job too-long .*TIMEOUT"
    receive "Job_id=$job .* Reached time limit"
    [[ ! -s body ]]
}

@test "a heterogeneous job gets one report for all its components" {
    job=$(submit --mail-type END -w n1 --mem 50 : -w n2 --mem 50 --wrap 'srun sleep 1 : sleep 1')
    receive "Job_id=$job .* Ended"
    has body 'COMPLETED .* on n\[1-2\]'
}

@test "a mail waits for a late node, holds up no other mail, and outlives a restart of slurmctld" {
    end_with_agent_stopped late-node
    other=$(submit -w n2 --mail-type BEGIN --wrap true)
    receive "Job_id=$other .* Began"
    pid=$(pgrep --oldest -x slurmctld)
    scontrol shutdown slurmctld
    eventually is_gone "$pid"
    setsid --fork slurmctld -D -i </dev/null &>>log/slurmctld.log 3>&-
    is_waiting
    signal_daemon CONT n1
    receive "Job_id=$job .* Ended"
    has body '^Energy '
    has body 'may be incomplete' 0
    restore_daemons
}

@test "if a node stays silent, the mail says that its report is incomplete" {
    mail_settings 'wait_seconds = 20'
    end_with_agent_stopped silent-node
    receive "Job_id=$job .* Ended"
    restore_daemons
    has body '^Missing +n1 did not answer'
    has body 'may be incomplete'
}

@test "Slurm's own mail is sent while the hub hangs, and while it is down" {
    for signal in STOP KILL; do
        signal_daemon "$signal" hub
        job=$(submit --mail-type END --wrap true)
        receive "Job_id=$job .* Ended"
        [[ ! -s body ]]
        eventually has syslog "job $job: its mail has no report: .*hub.*did not answer"
    done
    restore_daemons
}

@test "if the hub hides jobs from SlurmUser, the report is from accounting, and the admin is told" {
    restart_hub_with 'hub.admins = []'
    job=$(submit -J hidden --mail-type END --wrap 'sleep 1')
    receive "Job_id=$job .* Ended"
    has body "^Job $job hidden .*COMPLETED"
    has body 'may be incomplete' 0
    has body "^These figures are from Slurm's accounting"
    has syslog "job $job: the hub hides jobs from slurm.*hub.admins"
    job=$(submit --array 1-2 --mem 50 --mail-type END --wrap true)
    receive "Job_id=${job}_\* "
    has body 'may be incomplete' 0
    has body '^  tasks +2 COMPLETED'
    may_exit 1 sjoule doctor --format json | holds 'any(.[]; .check == "job mail" and .status == "problem")'
    restart_hub_with
    may_exit 1 sjoule doctor --format json | holds 'any(.[]; .check == "job mail" and .status == "ok")'
}

@test "with no hub the report is from sacct, and with no slurmdbd either the mail is Slurm's own" {
    sed -i /^hub.host/d /etc/sjoule/sjoule.toml
    job=$(submit -J alone --mail-type END --wrap 'trap "sleep 3; exit" TERM; touch alone.started; while :; do sleep 0.2; done')
    eventually test -e alone.started
    scancel "$job"
    receive "Job_id=$job .* Ended"
    has body "^Job $job alone .*CANCELLED"
    has body '^CPU .* of CPU time'
    has_text_of as alice sjoule report "$job"
    [[ ! -s syslog ]]

    pid=$(pgrep --oldest -x slurmdbd)
    kill -KILL "$pid"
    job=$(submit --mail-type END --wrap true)
    receive "Job_id=$job .* Ended"
    [[ ! -s body ]]
    eventually has syslog "job $job: its mail has no report: .*sacct"
}
