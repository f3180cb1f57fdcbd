# shellcheck shell=bash
# Starts daemons and waits for them. Their logs are in $CLUSTER_DIR/log.

daemon() {
    local log=$1
    shift
    (setsid "$@" </dev/null >>"$CLUSTER_DIR/log/$log.log" 2>&1 &)
}

give_up() {
    echo "tools/cluster: $1. The end of its log:" >&2
    tail -n 20 "$CLUSTER_DIR/log/$2.log" >&2
    exit 1
}

# await LOG COMMAND...
await() {
    local log=$1 deadline=$((SECONDS + ${SJOULE_CLUSTER_PATIENCE_SECONDS:-60}))
    shift
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || give_up "$log did not start" "$log"
        sleep 0.05
    done
}

listening() { [[ -n $(ss -Hltn "sport = $1") ]]; }

# Root, unless --slurm-conf names another login.
slurm_user() { sed -n 's/^SlurmUser=//Ip' /etc/slurm/slurm.conf | grep . || echo root; }

name_the_head() {
    hostname head
    ip link set lo up
    # With 127.0.0.1 alone, Slurm's getaddrinfo calls fail.
    ip address add 127.0.1.1/8 dev lo
}
