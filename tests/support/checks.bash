# shellcheck shell=bash
# Checks that every bats suite uses.
bats_require_minimum_version 1.5.0

eventually() {
    local deadline=$((SECONDS + ${PATIENCE_SECONDS:-90}))
    until "$@" &>/dev/null; do
        if ((SECONDS > deadline)); then
            echo "never came true: $*" >&2
            "$@"
            return
        fi
        sleep "${PAUSE_SECONDS:-0.1}"
    done
}

# holds FILTER [JQ_OPTION...]: the JSON on standard input satisfies it. near(TRUTH; SHARE) compares numbers.
holds() {
    local json
    json=$(cat)
    # shellcheck disable=SC2016 # They are jq's variables.
    local definitions='def near($truth; $share): type == "number" and ((. - $truth) | fabs) <= $share * $truth;
                       def mib: . * 1048576;'
    if [[ -z $json ]] || ! jq -e "${@:2}" "$definitions $1" <<<"$json" >/dev/null; then
        printf 'not true: %s %s\nof: %s\n' "$1" "${*:2}" "$(jq -c 'del(.. | .by_quality?)' <<<"$json" | cut -c 1-20000)" >&2
        return 1
    fi
}

holds_in() { holds "${@:2}" <"$1"; }

# has FILE PATTERN [COUNT]: that many lines match, one by default.
has() {
    if [[ $(grep -acE -- "$2" "$1") != "${3:-1}" ]]; then
        printf 'expected %s of /%s/ in %s:\n%s\n' "${3:-1}" "$2" "$1" "$(cat "$1")" >&2
        return 1
    fi
}

self_measured_cpu() { awk '$1 == "cpu_seconds" { sum += $2 } END { print sum }' "$1"; }
