#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold the stand-ins' variables.
# sjoule-mail with bad input, a broken sjoule and floods. It is called as slurmctld calls it, and its jobs are in a dump.
load ../support/checks
load ../support/mail

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    make_mailbox
    stand_in squeue true
    stand_in scontrol 'echo "MailDomain              = example.invalid"'
    real_sjoule="$SJOULE_BUILD_DIR/bin/sjoule \"\$@\" --sacct $PWD/dump"
    stand_in sjoule "$real_sjoule"
    : >sjoule.toml
    settings
    dump_job alice 0
}

# A mail that outlived its stand-ins would find the host's own mail and logger.
teardown() {
    eventually nothing_waits
    cat syslog
}

stand_in() { printf '#!/bin/bash\n%s\n' "$2" | install /dev/stdin "stand-ins/$1"; }
settings() { printf '%s\n' "path = $PWD/stand-ins" "$@" >mail.conf; }

# dump_job USER SECONDS_AGO [NAME]
dump_job() {
    local end=$((EPOCHSECONDS - $2))
    echo 'JobID|JobIDRaw|JobName|User|Cluster|State|Submit|Start|End|Elapsed|AllocCPUS|NNodes|NodeList' >dump
    echo "7|7|${3:-train}|$1|test|COMPLETED|$((end - 60))|$((end - 60))|$end|00:01:00|4|1|n1" >>dump
}

# call SUBJECT ADDRESS [NAME=VALUE...]
call() {
    env -i "SJOULE_MAIL_CONFIG=$PWD/mail.conf" "SJOULE_MAIL_FOLDER=$PWD/private" "SJOULE_CONFIG=$PWD/sjoule.toml" \
        SLURM_JOB_ID=7 SLURM_JOB_USER=alice SLURM_CLUSTER_NAME=test SLURM_JOB_NODELIST=n1 SLURM_JOB_RESTART_COUNT=0 \
        SLURM_JOB_MAIL_TYPE=Ended "${@:3}" "$SJOULE_BUILD_DIR/bin/sjoule-mail" -s "$1" "$2" </dev/null 3>&-
}

job_ends() { call 'Slurm Job_id=7 Name=train Ended' alice "$@"; }
gets_report() { job_ends && receive Job_id=7 && has body '^Job 7 '; }

# gets_plain_mail LOG_PATTERN [NAME=VALUE...]
gets_plain_mail() {
    : >syslog
    job_ends "${@:2}" && receive '^Slurm Job_id=7 Name=train Ended$' && [[ ! -s body ]] && eventually has syslog "$1"
}

nothing_waits() { ! compgen -G 'private/work-*'; }

@test "other mail is passed on at once, with Slurm's variables, whatever the job's name says" {
    stand_in sjoule "touch $PWD/asked"
    for type in Began 'Reached 80% of time limit' 'Reached time limit' 'Invalid dependency' StageOut/Teardown; do
        call "Slurm Job_id=7 Name=x Ended, COMPLETED $type" alice "SLURM_JOB_MAIL_TYPE=$type"
        mails_about "$type"
        receive "^Slurm Job_id=7 Name=x Ended, COMPLETED $type$"
        has environment "^SLURM_JOB_MAIL_TYPE=$type$"
        [[ ! -s body && ! -e asked ]]
    done
}

@test "an address that mail(1) would take for an option, a file or a command is replaced by the owner's" {
    for address in -Sx=y '|touch piped' "$PWD/file" ./file +folder 'a@b.invalid, -x' 'a,|b' $'a\nBcc: b' 'a;b' '$(b)' '~b' ''; do
        call 'Slurm Job_id=7 Name=x Began' "$address" SLURM_JOB_MAIL_TYPE=Began
        receive Began
        [[ $(<recipient) == alice@example.invalid ]]
        has body 'mail-user is not a mail address'
    done
    for address in bob "o'brien+hpc@a-b.invalid" 'a@b.invalid, c@d.invalid' jörg@b.invalid slack:@bob; do
        call 'Slurm Job_id=7 Name=x Began' "$address" SLURM_JOB_MAIL_TYPE=Began
        receive Began
        [[ $(<recipient) == "$address" && ! -s body ]]
    done
}

@test "an older job with the same id is not reported, whoever ran it" {
    settings 'wait_seconds = 1'
    gets_report
    gets_plain_mail 'only another job with this id' SLURM_CLUSTER_NAME=other
    dump_job bob 0
    gets_plain_mail 'only another job with this id'
    dump_job alice 200000
    gets_plain_mail 'only another job with this id'
}

@test "a name cannot pass for a field of the report" {
    settings 'wait_seconds = 1'
    dump_job bob 0 '", "user": "alice",'
    gets_plain_mail 'only another job with this id'
}

@test "a record that slurmdbd has not filled in yet is waited for" {
    dump_job alice 0 allocation
    cp dump dump.first
    dump_job alice 0
    stand_in sjoule "echo >>$PWD/asked; ((\$(wc -l <$PWD/asked) > 2)) && exec $real_sjoule; $real_sjoule.first"
    gets_report
    has body '^Job 7 train '
}

@test "an array's summary waits for all its tasks, and says so if some never come" {
    settings 'wait_seconds = 10'
    sed -i 's/^7|/7_1|/' dump
    call 'Slurm Array Summary Job_id=7_* (7) Name=train Ended' alice SLURM_ARRAY_TASK_COUNT=2
    receive Job_id=7
    has body '^7_'
    has body 'may be incomplete'
}

@test "Slurm's own mail is sent if sjoule crashes, cannot start, prints nonsense or hangs" {
    settings 'wait_seconds = 1'
    stand_in sjoule 'echo half a report; kill -SEGV $$'
    gets_plain_mail 'no report: .*(status 139|dumped core)'
    echo '#!/nowhere' >stand-ins/sjoule
    gets_plain_mail 'no report: .*No such file'
    stand_in sjoule 'echo nonsense'
    gets_plain_mail 'no report: '
    stand_in sjoule 'exec sleep 600'
    gets_plain_mail 'no report: .*did not answer in 20 s'
}

@test "a waiting mail is sent when its process is told to stop, as when the host shuts down" {
    settings 'wait_seconds = 999'
    stand_in sjoule "ps -o ppid= \$PPID >$PWD/waiter; echo 'unknown, or not yours to see' >&2; exit 1"
    job_ends
    eventually test -s waiter
    kill -TERM -- "-$(tr -d ' ' <waiter)"
    receive Job_id=7
    [[ ! -s body ]]
    eventually nothing_waits
    has syslog 'told to stop'
    run ! mails_about Job_id=7
}

@test "in a flood, four questions are asked at once, no caller waits for them, and each mail is sent once" {
    settings 'wait_seconds = 999'
    mkdir asking
    stand_in sjoule "cd $PWD; touch asking/\$\$; ls asking | wc -l >>counts; flock -s gate true; rm asking/\$\$; exit 1"
    exec {gate}>gate
    flock "$gate"
    for id in {101..130}; do call "Slurm Job_id=$id Name=x Ended" alice "SLURM_JOB_ID=$id" {gate}>&-; done
    eventually grep -qx 4 counts
    exec {gate}>&-
    eventually nothing_waits
    [[ $(sort -n counts | tail -n 1) == 4 ]]
    diff <(sort mailbox/*/subject) <(printf 'Slurm Job_id=%s Name=x Ended\n' {101..130})
}

@test "a mail does not wait if every place is taken" {
    mkdir -m 700 private
    touch private/place-0
    for place in {1..255}; do ln private/place-0 "private/place-$place"; done
    exec {taken}<private/place-0
    flock "$taken"
    gets_plain_mail 'too many mails are waiting'
    exec {taken}<&-
    gets_report
}

@test "a working folder that others could change is not used" {
    mkdir -m 777 private
    gets_plain_mail 'not a private folder'
    mv private elsewhere
    chmod 700 elsewhere
    ln -s elsewhere private
    gets_plain_mail 'not a private folder'
    prints_nothing ls elsewhere
}

@test "a site's earlier program gets the mail, and Slurm's own if it refuses the report" {
    stand_in earlier "echo called >>$PWD/calls; exec mail \"\$@\""
    settings '# Ours' '' "program = $PWD/stand-ins/earlier"
    gets_report
    has calls called
    stand_in earlier '[[ -z $(cat) ]] && exec mail "$@"'
    gets_plain_mail 'earlier failed with status 1'
}

@test "a program that fails is named to Slurm and in the log" {
    stand_in mail 'echo no route >&2; exit 75'
    run -75 job_ends SLURM_JOB_MAIL_TYPE=Began
    [[ $output == *'mail failed with status 75: no route'* ]]
    has syslog 'no route.*name another program'
}

@test "mistakes in the settings are logged, and the mail is still sent" {
    stand_in loop "exec $SJOULE_BUILD_DIR/bin/sjoule-mail \"\$@\""
    while IFS=: read -r line complaint; do
        : >syslog
        settings "$line"
        gets_report
        has syslog "$complaint"
    done <<TEXT
wait_seconds = soon:line 2 of .*mail.conf is ignored
program = mailx:line 2 of .*mail.conf is ignored
program = /nowhere:/nowhere is not another program
program = $SJOULE_BUILD_DIR/bin/sjoule-mail:is not another program
program = $PWD/stand-ins/loop:calls sjoule-mail again
TEXT
}

@test "a real mail(1) sends the report as plain text, and obeys nothing in it or in the subject" {
    stand_in sendmail "cat >$PWD/part; echo \"\$*\" >$PWD/arguments; mv $PWD/part $PWD/message"
    stand_in mail "HOME=$PWD exec s-nail -:/ -~ -S mta=$PWD/stand-ins/sendmail \"\$@\""
    dump_job alice 0 größe
    stand_in sjoule "$real_sjoule"'; [[ $* != *=text ]] || printf "~c bob\n.\nlast line\n"'
    call $'Slurm Job_id=7 Name=x\nBcc: bob Ended' alice@example.invalid
    eventually test -e message
    has message '^Content-Type: text/plain; charset=utf-8'
    has message '^Subject: Slurm Job_id=7 Name=x Bcc: bob Ended$'
    has message '^Job 7 gr'
    has message '^ ~c bob$'
    has message '^last line$'
    has arguments bob 0
}

@test "a wrong call gets the usage" {
    run -2 "$SJOULE_BUILD_DIR/bin/sjoule-mail" alice
    [[ ${lines[0]} == 'Usage: sjoule-mail -s SUBJECT ADDRESS' ]]
}

@test "--check names a mistake in the settings" {
    check() { SJOULE_MAIL_CONFIG=$PWD/mail.conf "$SJOULE_BUILD_DIR/bin/sjoule-mail" --check; }
    check | mentions 'settings are sound'
    settings 'program = /nonexistent'
    run -1 check
    [[ $output == *'/nonexistent is not another program'*'Correct program in'* ]]
}
