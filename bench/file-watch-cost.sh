#!/usr/bin/env bash
# Inside tools/cluster --icount, to count instructions, or --vm, to take the emulator's time. Usage: file-watch-cost.sh BUILD ROUNDS
set -euo pipefail

# The agents have copies of the program loaded, and the other daemons would share the emulator's one core.
for pid_file in n?/sjouled.pid hub.pid; do
    daemon=$(<"$pid_file")
    kill "$daemon"
    while [[ -e /proc/$daemon ]]; do sleep 0.2; done
done
"$1/bench/file-watch-cost" /sys/fs/cgroup/system.slice/loop "$2" >rounds

unit='ns under emulation'
[[ $CLUSTER_ICOUNT == no ]] || unit=instructions
cut -d' ' -f1 rounds | sort -g | xargs |
    awk -v unit="$unit" '{ printf "With no program, an open and a close take %.0f %s.\n", $(int((NF + 1) / 2)) * 1000, unit }'
echo "| Program | The loop runs | Added | 95% interval |"
echo "|---|---|--:|--:|"
column=1
for name in "Empty, on the cheapest kind of probe | Anywhere" "Empty, on our probe | Anywhere" "Ours | On a node with no job" \
    "Ours | Outside the node's 128 jobs" "Ours | In a job"; do
    column=$((column + 1))
    # The median's interval follows from the ranks alone.
    awk -v column=$column '{ print ($column / $1 - 1) * 100 }' rounds | sort -g | xargs | awk -v name="$name" '{
        low = int(NF / 2 - 0.98 * sqrt(NF) + 0.5); if (low < 1) low = 1
        printf "| %s | %.1f%% | %.1f to %.1f%% |\n", name, ($(int((NF + 1) / 2)) + $(int(NF / 2) + 1)) / 2, $low, $(NF + 1 - low)
    }'
done
