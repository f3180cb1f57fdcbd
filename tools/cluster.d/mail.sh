#!/usr/bin/env bash
# The cluster's mail program: each message becomes a file in $CLUSTER_DIR/mail, after a line of its arguments.
set -eu
message=$(mktemp "$(dirname "$0")/../work/mail/$(date +%s).XXXXXX")
{ echo "X-Arguments: $*" && cat; } >"$message"
chmod 644 "$message"
