#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold the scripts' variables.
load ../support/checks
load tool

@test "a script gets its arguments, input, settings and the host's files, and gives back its output and status" {
    printf '[sampling]\ninterval = "7s"\n' >extra.toml
    echo KillWait=9 >extra.conf
    cat >script.sh <<'TEXT'
echo "$CLUSTER_DIR" >"$1/where"
[[ $PWD == "$CLUSTER_DIR" ]] && echo "$(id -un) $2 $GREETING $(cat)"
grep -rh 7s /etc/sjoule
scontrol show config | grep -o 'KillWait.*' | tr -s ' '
echo complaint >/dev/stderr
sleep 600 &
exit 42
TEXT
    GREETING=hello run -42 --separate-stderr "${cluster:?}" run --vm --config extra.toml --slurm-conf extra.conf \
        script.sh "$PWD" 'two words' <<<input
    [[ $output == $'root two words hello input\ninterval = "7s"\nKillWait = 9 sec' ]]
    # Whichever suite comes first makes the disk, and is told so.
    [[ $(grep -v "making the virtual machine's disk" <<<"${stderr:?}") == complaint ]]
    left_nothing
}

@test "it leaves nothing when it is interrupted, or killed outright" {
    # Finds this test's QEMU by its environment, and leaves its cluster's folder in ./where, as a script would.
    qemu_runs() {
        local qemu
        for qemu in $(pgrep qemu-system); do
            grep -qzxF "STARTED_BY=$PWD" "/proc/$qemu/environ" || continue
            tr '\0' '\n' <"/proc/$qemu/environ" | sed -n 's|^CLUSTER_STATE=\(.*\)|\1/work|p' >where
            return
        done
        return 1
    }
    for signal in INT KILL; do
        env --default-signal "STARTED_BY=$PWD" "$cluster" run --vm <(echo sleep 600) 3>&- &
        PATIENCE_SECONDS=900 eventually qemu_runs
        run ! left_nothing
        kill "-$signal" $!
        wait $! || true
        if [[ $signal == KILL ]]; then eventually left_nothing; else left_nothing; fi
    done
}
