#!/usr/bin/env bash
# from-help.sh PROGRAM SECTION FOLDER writes a man page for the program and each of its commands, from their --help.
set -euo pipefail
program=$1 section=$2 folder=$3
version=$("$program" --version)

commands_in() { sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]*\).*/\1/p' <<<"$1"; }

# to_roff NAME COMMAND SEE_ALSO: of the help on standard input.
to_roff() {
    awk -v name="$1" -v command="$2" -v others="$3" -v section="$section" -v version="$version" '
        function plain(text) { gsub(/\\/, "\\e", text); gsub(/-/, "\\-", text); return (text ~ /^[.\047]/ ? "\\&" : "") text }
        NR == 1 { print ".TH " toupper(name) " " section " \"\" \"" version "\"\n.SH NAME\n" name " \\- " plain($0); next }
        /^Usage: / { match($0, /\[OPTIONS\].*/); print ".SH SYNOPSIS\n.B " plain(command) "\n" plain(substr($0, RSTART)); next }
        /^(Positionals|Options|Subcommands):$/ {
            print ".SH " (/^P/ ? "ARGUMENTS" : /^O/ ? "OPTIONS" : "COMMANDS")
            next
        }
        /^  [^ ]/ {
            sub(/^  /, "")
            gap = match($0, /  +/) ? RSTART : length($0) + 1
            term = substr($0, 1, gap - 1)
            gsub(/ (Needs|Excludes): .*| REQUIRED/, "", term)
            sub(/,/, ", ", term)
            print ".TP\n\\fB" plain(term) "\\fR"
            $0 = " " substr($0, gap)
        }
        /^ / { sub(/^ +/, ""); if ($0 != "") print plain($0); next }
        /^Example: / { print ".SH EXAMPLE\n" plain(substr($0, 10)); next }
        /./ { print (described++ ? "" : ".SH DESCRIPTION\n") plain($0) }
        END {
            print ".SH FILES\n.I /etc/sjoule/sjoule.toml\n.SH SEE ALSO"
            count = split(others, pages, " ")
            for (i = 1; i <= count; i++) print ".BR " pages[i] " (" (pages[i] == "sjoule" ? 1 : section) "),"
            print ".BR spank_sjoule (8),\nand the manual in\n.IR share/doc/sjoule ."
        }'
}

write_pages() {
    local help name others=sjoule command
    help=$("$program" "$@" --help)
    name=$(xargs <<<"${program##*/} $*" | tr ' ' -)
    [[ $name != sjoule ]] || others=
    for command in $(commands_in "$help"); do
        write_pages "$@" "$command"
        others+=" $name-$command"
    done
    to_roff "$name" "$(xargs <<<"${program##*/} $*")" "$others" <<<"$help" | gzip -9n >"$folder/$name.$section.gz"
}

mkdir -p "$folder"
rm -f "$folder"/*.gz
write_pages
if [[ ${program##*/} == sjoule ]]; then
    ln -s sjoule-load.1.gz "$folder/jobload.1.gz"
    ln -s sjoule-graph.1.gz "$folder/jobgraph.1.gz"
fi
