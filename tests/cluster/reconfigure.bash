# shellcheck shell=bash
# For the suites that run jobs under other settings of Slurm.
load gpus

# slurm_is_at_least RELEASE
slurm_is_at_least() { sort -CV <<<"$1"$'\n'"$(sinfo --version | cut -d ' ' -f 2)"; }
needs_slurm() { slurm_is_at_least "$1" || skip "this came with Slurm $1"; }

n2_is_idle() { [[ $(sinfo -h -n n2 -o %T | sort -u) == idle ]]; }

# reconfigure [SED_SCRIPT]: restarts Slurm on both nodes, with the cluster's own slurm.conf changed by that script alone.
reconfigure() {
    [[ -e slurm.conf.first ]] || cp /etc/slurm/slurm.conf slurm.conf.first
    scancel --user alice
    sed -E "${1:-}" slurm.conf.first >/etc/slurm/slurm.conf
    restart_slurm
    setsid cluster-ctl on n2 slurmd -D -N n2 </dev/null >>log/n2-slurmd.log 2>&1 3>&- &
    eventually n2_is_idle
}

# measured JOB CONDITION [JQ_OPTION...]: it holds once the job has ended and all of its nodes have sent their figures.
measured() {
    finish "$1"
    eventually job_has "$1" '.missing == [] and .energy.coverage != null'
    sjoule report "$1" --format json | holds "${@:2}"
}
