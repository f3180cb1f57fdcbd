#!/bin/bash
# Checks that the tuner meets its target at a bound of 5%: 85% of the best saving, with at most 1% of runs over the bound.
# Usage: saving.sh PROGRAM CURVES.csv
set -euo pipefail

if [[ ! -e $2 ]]; then
    echo "The curves are not at $2."
    exit 77
fi
"$1" --only devices "$2" | awk -F ' *[|] *' '
    { print }
    $2 == "All" && !seen++ { is_met = $5 + 0 >= 0.85 * $4 && $7 + 0 <= 1 }
    END { exit !is_met }'
