#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold the scripts' variables.
load ../support/checks
load tool

write_script() {
    cat >script.sh <<TEXT
set -e
sbatch --wrap 'sleep 600'
until squeue -h -t R | grep -q .; do sleep 0.1; done
echo "\$CLUSTER_DIR" >"$PWD/where.new"
mv "$PWD/where.new" "$PWD/where"
$1
TEXT
}

@test "it exits as its script did, leaves nothing, and changes none of the host's files" {
    host_files() { find /etc/passwd /etc/hosts /etc/slurm /etc/munge /var/lib/mysql /var/lib/slurm /var/log/slurm -printf '%p %s\n' 2>&1; }
    before=$(host_files)
    write_script 'exit 42'
    run -42 "${cluster:?}" run script.sh
    left_nothing
    [[ $(host_files) == "$before" ]]
}

@test "it leaves nothing when it is interrupted, or killed outright" {
    write_script 'sleep 600'
    for signal in INT KILL; do
        rm -f where
        env --default-signal "$cluster" run script.sh 3>&- &
        eventually test -e where
        run ! left_nothing
        kill "-$signal" $!
        wait $! || true
        if [[ $signal == KILL ]]; then eventually left_nothing; else left_nothing; fi
    done
}

@test "a bad settings file or option is refused at once" {
    printf '[sampling]\nintervall = "2s"\n' >bad.toml
    run -1 "$cluster" run --config bad.toml /dev/null
    [[ $output == *':2: sampling.intervall'* ]]
    run -2 "$cluster" run --simulated /dev/null
}
