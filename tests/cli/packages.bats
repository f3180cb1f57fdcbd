#!/usr/bin/env bats
# shellcheck disable=SC2016 # The inner shells expand it.
# What `make package` made. tests/packages has the packages on a host of their own.
load ../support/checks

setup_file() {
    for package in "$SJOULE_BUILD_DIR"/packages/*.deb; do dpkg-deb --extract "$package" "$BATS_FILE_TMPDIR"; done
}

setup() {
    root=$BATS_FILE_TMPDIR
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$root/usr/bin:$root/usr/sbin:$PATH HOME=$PWD SJOULE_CONFIG=$root/etc/sjoule/sjoule.toml
}

# shellcheck disable=SC2086 # It may be a pattern.
programs_in() { dpkg-deb --contents "$SJOULE_BUILD_DIR"/packages/$1_*.deb | awk '$6 ~ /(bin\/.|\.so$|\.service$)/ { sub(/.*\//, "", $6); print $6 }' | LC_ALL=C sort | xargs; }

@test "each role's package has its own programs, and nothing for Slurm's folder" {
    [[ $(programs_in sjoule) == 'jobgraph jobload sjoule sjoule-mail' && $(programs_in 'sjoule-plugin-*') == spank_sjoule.so ]]
    [[ $(programs_in sjoule-node) == 'sjouled sjouled.service' && $(programs_in sjoule-hub) == 'sjoule-hub sjoule-hub.service' ]]
    [[ $(ls "$root/etc") == sjoule ]]
    [[ -f $root/usr/share/sjoule/saving.conf && ! -e $root/usr/lib/systemd/system/sjouled.service.d ]]
    read -r keyword plugin < <(grep -v '^#' "$root/usr/share/sjoule/plugstack.conf")
    [[ $keyword == optional && -f $root$plugin ]]
}

@test "the plugin's package is named for this Slurm's release, and breaks no other" {
    release=$(dpkg-query --show --showformat '${Version}' libslurm-dev | cut -d . -f 1,2)
    dpkg-deb --field "$SJOULE_BUILD_DIR/packages/sjoule-plugin-${release}_"*.deb Breaks >breaks
    has breaks "plugins \(<< $release\), slurm-wlm-basic-plugins \(>= ${release%.*}\.$(printf %02d $((10#${release#*.} + 1)))\)"
}

@test "the hub's packages have the dashboard and the alert rules" {
    dpkg-deb --extract "$SJOULE_BUILD_DIR"/packages/sjoule-hub_*.deb hub
    holds_in hub/usr/share/sjoule/monitoring/grafana-dashboard.json '.panels | length > 0'
    promtool check rules hub/usr/share/sjoule/monitoring/prometheus-alerts.yml
    sed -n '/^%files hub/,$p' "$BATS_TEST_DIRNAME/../../packaging/sjoule.spec" | mentions -x /usr/share/sjoule/monitoring
}

@test "the RPM spec has this version" {
    has "$BATS_TEST_DIRNAME/../../packaging/sjoule.spec" "^Version: +$(sjoule --version | cut -d ' ' -f 2)$"
}

@test "the settings are good as they come, and with every example turned on" {
    sjouled --check
    sed -E 's/^# ([a-z_]+ = )/\1/' "$SJOULE_CONFIG" >all.toml
    has all.toml '^pue = '
    sjouled --check --config all.toml
}

@test "every command has a well-formed man page, with an example and all its options" {
    for page in "$root"/usr/share/man/man?/*; do
        mandoc -T lint -W error "$page"
        mandoc -T ascii "$page" | sed 's/.\x08//g' >text
        has text '^EXAMPLE$'
        name=$(basename "$page" | cut -d . -f 1)
        [[ $name != spank_sjoule ]] || continue
        read -ra call < <(tr - ' ' <<<"$name" | sed 's/sjoule hub/sjoule-hub/; s/sjoule mail/sjoule-mail/; s/check gpus/check-gpus/')
        "${call[@]}" --help | grep -oE -- '--[a-z-]+' | sort -u >options
        grep -oE -- '--[a-z-]+' text | sort -u | comm -13 - options | diff /dev/null -
    done
    [[ -e $root/usr/share/man/man1/sjoule-policy-replay.1.gz && -e $root/usr/share/man/man8/sjoule-hub-backup.8.gz ]]
}

# completes SHELL: each line on standard input is what is typed before a tab, a colon, and what the line then is.
completes() {
    local typed wanted
    while IFS=: read -r typed wanted; do
        rm -f line
        printf '%s\t\001echo \005 >line\nexit\n' "$typed" >keys
        { eventually test -e ready && cat keys && eventually test -e line; } | TERM=dumb script --quiet --command "$1" /dev/null >screen
        rm ready
        [[ $(<line) == "$wanted" ]] || { echo "$typed became $(<line)"; cat screen; return 1; }
    done <<'TEXT'
sjoule adv:sjoule advise
sjoule -M other pol:sjoule -M other policy
sjoule policy rep:sjoule policy replay
sjoule policy replay --thr:sjoule policy replay --thresholds
sjoule usage --by wee:sjoule usage --by weekday
sjoule jobs --sacct dum:sjoule jobs --sacct dump.txt
jobgraph -j 1 --format=sv:jobgraph -j 1 --format=svg
jobload --wat:jobload --watch
TEXT
}

@test "bash completes commands, options, their choices and files" {
    touch dump.txt
    echo "source $root/usr/share/bash-completion/completions/sjoule; PROMPT_COMMAND='touch ready; PROMPT_COMMAND='" >rc
    completes 'bash --rcfile rc'
}

@test "so does zsh" {
    touch dump.txt
    echo "fpath=($root/usr/share/zsh/vendor-completions \$fpath); autoload compinit; compinit -u; bindkey -e; touch ready" >.zshrc
    completes 'zsh --no-globalrcs'
}
