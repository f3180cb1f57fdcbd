#!/usr/bin/env bash
# Inside tools/cluster --vm --simulate, with agent-cost.toml: agent-loaded.sh BUILD JOBS SECONDS [without-redfish]
# The agent's memory with many jobs, and with RAPL, NVML, IPMI, Redfish and the eBPF program all in use.
set -euo pipefail
# shellcheck source=bench/processes.sh
source "$(dirname "$0")/processes.sh"
jobs=$2

# The other node's agent would share the emulator's one core.
stop_daemon n2/sjouled.pid
stop_daemon n1/sjouled.pid
cluster-ctl bmc 400
ln -sf /dev/ipmi0 n1/sysroot/dev/
# The guest has no openssl of its own, with which the simulated Redfish BMC makes its certificate.
install /dev/stdin /usr/bin/openssl <<'TEXT'
#!/bin/sh
host=/host/usr/lib/x86_64-linux-gnu
OPENSSL_CONF=/host/etc/ssl/openssl.cnf exec $host/ld-linux-x86-64.so.2 --library-path $host /host/usr/bin/openssl "$@"
TEXT
coproc cluster-ctl on n1 "$1/bench/loaded-node" /etc/sjoule/sjoule.toml.d/redfish.toml "$jobs"
node=$COPROC_PID
read -r _ <&"${COPROC[0]}"
libraries=(libnvidia-ml libfreeipmi libbpf)
if [[ ${4:-} == without-redfish ]]; then rm /etc/sjoule/sjoule.toml.d/redfish.toml; else libraries+=(libcurl); fi
cluster-ctl start n1
agent=$(<n1/sjouled.pid)
echo >&"${COPROC[1]}"
read -r _ <&"${COPROC[0]}"

# A step's first seconds have extra readings.
sleep 6
forget_peak_memory "$agent"
sleep "$3"
echo "| Jobs | MB resident | Of that, its own data | Its peak |"
echo "|--:|--:|--:|--:|"
echo "| $jobs | $(megabytes VmRSS "$agent") | $(megabytes RssAnon "$agent") | $(megabytes VmHWM "$agent") |"

for library in "${libraries[@]}"; do grep -q "/$library" "/proc/$agent/maps"; done
# The emulated hub can be too slow for one try.
report_has() { until_true report_to_file "$1" && jq -e "$2" report.json >/dev/null; }
report_to_file() { sjoule report "$1" --format json >report.json; }
for job in 1000 $((1000 + jobs - 1)); do
    report_has "$job" '.io.file_opens > 0 and .memory.peak_bytes > 0 and .energy.cpu_joules > 0 and any(.sources[]; . == "IPMI")'
done
report_has 1000 '.energy.gpu_joules > 0'
echo >&"${COPROC[1]}"
read -r requests <&"${COPROC[0]}"
[[ ${4:-} == without-redfish ]] || ((requests > 0))
echo >&"${COPROC[1]}"
wait "$node"
