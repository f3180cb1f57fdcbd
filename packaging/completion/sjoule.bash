# shellcheck shell=bash
# For sjoule, jobload and jobgraph. Commands, options and their choices are read from --help.

_sjoule() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} call=("$1") help word commands value words
    # Bash makes three words of --format=json.
    [[ $current != = ]] || current=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    call[0]=${call[0]/#\~/$HOME}
    help=$("${call[@]}" --help 2>/dev/null)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ''; do
        [[ $word != -- ]] || return 0
        commands=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]*\).*/\1/p' <<<"$help")
        if [[ -n $word ]] && grep -qxF -- "$word" <<<"$commands"; then
            call+=("$word")
            help=$("${call[@]}" --help 2>/dev/null)
        fi
    done
    value=$(awk -v option="$previous" '/^  -/ && index("," $1 ",", "," option ",") && /^  [^ ]+ [^ ]/ && $2 !~ /:$/ { print $2 }' <<<"$help")

    if [[ $value == *'|'* ]]; then
        words=${value//|/ }
    elif [[ $value == FILE ]]; then
        return 0
    elif [[ -z $value && $current == -* ]]; then
        words=$(awk '/^  -/ { sub(/.*,/, "", $1); print $1 }' <<<"$help")
    elif [[ -z $value && -n $commands ]]; then
        words=$commands
    else
        [[ -z $value && ${call[1]:-} == @(run|import) ]] || compopt +o default 2>/dev/null
        return 0
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _sjoule sjoule jobload jobgraph
