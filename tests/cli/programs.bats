#!/usr/bin/env bats
load ../support/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml
    echo "agent.run_dir = '$PWD'" >sjoule.toml
    plugin=$SJOULE_BUILD_DIR/lib/spank_sjoule.so
}

@test "each program refuses a bad settings file with its file, line and key" {
    printf '# ours\n[sampling]\ninterval = "soon"\n' >sjoule.toml
    for call in 'sjouled --check' 'sjoule-hub --check' 'sjoule report 1' 'sjoule run -- true'; do
        read -ra words <<<"$call"
        run -1 "${words[@]}"
        [[ $output == *"$PWD/sjoule.toml:3: sampling.interval: expected a duration"* ]]
    done
}

@test "a wrong call exits 2 and says what was wrong" {
    for call in 'report:--job' 'report 1x:1x' 'report 1 --format xml:xml' 'run:needs a command' 'run --fromat json -- true:--fromat' \
        'reprot 1:reprot' 'nodes --since soon:soon'; do
        read -ra words <<<"${call%:*}"
        run -2 sjoule "${words[@]}"
        [[ ${#lines[@]} == 1 && $output == *"${call#*:}"* ]]
    done
}

@test "an unknown command lists the commands of the help, and each has help of its own" {
    mapfile -t commands < <(sjoule --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p')
    [[ ${commands[0]} == run ]]
    run -2 sjoule reprot
    [[ $(sed 's/.*The commands are //; s/[,.]//g; s/ and / /' <<<"$output") == "${commands[*]}" ]]
    for command in "${commands[@]}"; do
        run -0 sjoule "$command" --help
        [[ $output == *"Usage: sjoule $command "*'Example: '* ]]
    done
}

@test "with no hub and no sacct, report says what it needs" {
    echo "slurm.bin_dir = '$PWD'" >>sjoule.toml
    run -1 sjoule report 1
    [[ $output == *'cannot run'*'sacct'*'--sacct FILE'*'set a hub'* ]]
    run -1 sjoule nodes
    [[ $output == *'no hub is set'* ]]
    run -1 sjoule nodes -M elsewhere
    [[ $output == *'[clusters.elsewhere]'* ]]
}

@test "the plugin links only libc, exports only Slurm's symbols, and starts no thread" {
    objdump -p "$plugin" | awk '$1 == "NEEDED" { print $2 }' >needed
    has needed '^libc\.so'
    run -1 grep -vE '^(libc\.so|ld-linux)' needed
    nm -D --defined-only "$plugin" | awk '{ print $3 }' >exported
    has exported '^slurm_spank_exit$'
    run -1 grep -vE '^(slurm_spank_|plugin_|spank_plugin_version)' exported
    nm -D --undefined-only "$plugin" >imported
    has imported 'pthread_create|sigaction' 0
}

@test "the agent loads none of the libraries that only the hub and the command line need" {
    objdump -p "$SJOULE_BUILD_DIR/bin/sjouled" | awk '$1 == "NEEDED" { sub(/\.so.*/, "", $2); print $2 }' >needed
    has needed '^libc$'
    run -1 grep -vxE 'ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+|fmt|nettle|protobuf-lite|tomlplusplus)' needed
}

@test "an installation holds the programs, the Lua hook and no simulated hardware" {
    DESTDIR=$PWD/root cmake --install "$SJOULE_BUILD_DIR" >/dev/null
    [[ $(find root -type f -printf '%f\n' | grep -E '\.(lua|so)' | LC_ALL=C sort | xargs) == 'carbon.lua job_submit.lua spank_sjoule.so' ]]
    [[ $(find root -type f -executable -printf '%f\n' | LC_ALL=C sort | xargs) == 'check-meters sjoule sjoule-hub sjoule-mail sjouled' ]]
}
