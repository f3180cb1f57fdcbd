# shellcheck shell=bash
# Checks that every bats suite uses.
bats_require_minimum_version 1.5.0
# Without it, a check at the end of a pipeline would pass although the command that it checks had failed.
set -o pipefail

# Bash turns errexit off inside COMMAND, so a function that is waited for must join its checks with &&.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE_SECONDS:-90})) tries=0
    until "$@" &>/dev/null; do
        if ((SECONDS > deadline)); then
            echo "never came true: $*" >&2
            "$@"
            return
        fi
        # Each try starts several programs, and in a long wait they would take the CPU from the other suites.
        sleep "${PAUSE_SECONDS:-0.$((++tries < 4 ? tries : 4))}"
    done
}

# holds FILTER [JQ_OPTION...]: the JSON on standard input satisfies it. near(TRUTH; SHARE) compares numbers.
# every is like jq's all, but it is false for an empty list. To jq, null is less than any number, so write (.x | numbers) < 1.
holds() {
    local json
    json=$(cat)
    # shellcheck disable=SC2016 # They are jq's variables.
    local definitions='def near($truth; $share): type == "number" and ((. - $truth) | fabs) <= $share * $truth;
                       def mib: . * 1048576;
                       def every(items; check): [items | [check] | length > 0 and all] | length > 0 and all;
                       def every(check): every(.[]; check);'
    if ! jq -en "${@:2}" "$definitions every(inputs; $1)" <<<"$json" >/dev/null; then
        printf 'not true: %s %s\nof: %s\n' "$1" "${*:2}" "$(jq -c 'del(.. | .by_quality?)' <<<"$json" | cut -c 1-20000)" >&2
        return 1
    fi
}

holds_in() { holds "${@:2}" <"$1"; }

# has FILE PATTERN [COUNT]: that many lines match, one by default. An empty file fails, since it would lack any pattern.
has() {
    if [[ ! -s $1 || $(grep -acE -- "$2" "$1") != "${3:-1}" ]]; then
        printf 'expected %s of /%s/ in %s:\n%s\n' "${3:-1}" "$2" "$1" "$(cat "$1")" >&2
        return 1
    fi
}

# mentions [GREP_OPTION...] PATTERN: standard input matches. grep -q would stop reading, and the writer could die of SIGPIPE.
mentions() {
    local text
    text=$(cat)
    if ! grep -q "$@" <<<"$text"; then
        printf 'expected /%s/ in:\n%s\n' "${*: -1}" "${text:0:20000}" >&2
        return 1
    fi
}

# prints_nothing COMMAND...: it succeeds, and its standard output is empty.
prints_nothing() {
    local text
    text=$("$@") || return
    if [[ -n $text ]]; then
        printf 'expected no output from %s:\n%s\n' "$*" "$text" >&2
        return 1
    fi
}

# may_exit STATUS COMMAND...: that status counts as success too.
may_exit() { "${@:2}" || (($? == $1)); }

self_measured_cpu() { awk '$1 == "cpu_seconds" { sum += $2; found = 1 } END { if (!found) exit 1; print sum }' "$1"; }
