#!/usr/bin/env bats
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
# On the host that fresh-host.sh boots. Each test goes on from the one before.
load checks

setup() { cd /trial/1 || return; }
teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || journalctl --no-pager --lines 30 -u sjouled -u sjoule-hub -u slurmd; }

# follow STEP: runs the commands of that step of the page, as they stand.
follow() {
    awk -v step="$1" '/^#/ { now = 0 } /^[0-9]+\. / { now = $1 + 0 } /^   ```$/ { inside = 0 } inside && now == step { print substr($0, 4) }
        /^   ```sh$/ { inside = 1 }' /trial/installing.md >"step-$1.sh"
    [[ -s step-$1.sh ]]
    DEBIAN_FRONTEND=noninteractive bash -e "step-$1.sh" < <(yes 2>/dev/null 3>&-) 3>&-
}
alice() { (cd /home/alice && runuser -u alice -- "$@" 3>&-); }
job_has() { sjoule report "$1" --format json | holds "$2"; }
slurm_files() { find /etc/slurm -type f -exec sha256sum {} + | sort; }
main_pid() { systemctl show --value --property MainPID "$1"; }
status_of() { awk -v field="$2:" '$1 == field { print $2 }' "/proc/$(main_pid "$1")/status"; }

@test "installing starts nothing, and changes nothing in Slurm" {
    eventually alice srun true
    slurm_files >before
    follow 1
    slurm_files | diff before -
    for unit in sjouled sjoule-hub; do
        [[ $(systemctl is-active "$unit") == inactive && $(systemctl is-enabled "$unit") == disabled ]]
    done
    sbatch --help >help.txt
    has help.txt energy-report 0
    man jobload | mentions -- --watch
}

@test "the installation page, word for word, ends in a job's report" {
    for step in 2 3 4; do follow "$step"; done
    eventually sjoule doctor
    follow 5 &>checked || { cat checked; false; }
    eventually has checked '^Energy '
    sed -n '/^Job /,$s/^/# /p' checked >&3
}

@test "the hub has no capability, and the agent measures another user's job with only its five" {
    [[ $(status_of sjoule-hub Uid) == "$(id -u sjoule)" && $(status_of sjoule-hub CapPrm) == 0000000000000000 ]]
    [[ $(status_of sjouled CapPrm) == 000000c001080004 ]]
    job=$(alice sbatch --parsable --energy-report=text,json,hdf5 --wrap 'head -c 20M /dev/zero >zeros; for n in $(seq 50); do : >file-$n; done; sleep 15')
    eventually job_has "$job" '.job.state == "COMPLETED"'
    job_has "$job" '(.io.write_bytes | near(20 | mib; 0.05)) and .io.distinct_files >= 51 and .cpu.seconds > 0 and .memory.peak_bytes > 0 and .missing == []'
    eventually test -s "/home/alice/sjoule-$job.h5"
    alice jobgraph -j "$job"
    may_exit 1 sjoule doctor --format json | holds 'any(.[]; .check == "IPMI" and (.detail | test("Pwr Consumption")))'
    journalctl -u sjouled | mentions 'Pwr Consumption'
    echo "# With eBPF and IPMI, sjouled has $(status_of sjouled VmRSS) kB resident." >&3
}

@test "the hub's mail gets through the site's setuid sendmail" {
    printf '[mail]\ndomain = "head"\n' >/etc/sjoule/policy.toml
    systemctl restart sjoule-hub
    job=$(alice sbatch --parsable --wrap 'sleep 600')
    eventually sjoule policy notify "$job" -m Hibernating?
    eventually grep -q Hibernating /var/mail/alice
    scancel "$job"
}

@test "an upgrade under a running job restarts both daemons, and loses nothing of it" {
    job=$(alice sbatch --parsable --energy-report --wrap 'head -c 30M /dev/zero >before
        srun sh -c "until [ -e go ]; do sleep 1; done"; srun sh -c "head -c 20M /dev/zero >after"')
    eventually job_has "$job" 'any(.steps[]; .id == "0")'
    # Under emulation a job's first step can come so late that its first moment is not covered.
    uncovered='(1 - .energy.coverage) * .job.elapsed_seconds'
    before=$(sjoule report "$job" --format json | jq "$uncovered")
    agent=$(main_pid sjouled) hub=$(main_pid sjoule-hub)
    apt-get install --yes /trial/2/*.deb 3>&-
    [[ $(main_pid sjouled) != @(|0|"$agent") && $(main_pid sjoule-hub) != @(|0|"$hub") ]]
    touch /home/alice/go
    eventually job_has "$job" '.job.state == "COMPLETED" and .job.outcome == "exit 0"'
    job_has "$job" "$uncovered < $before + 0.5"
    job_has "$job" '.missing == [] and (.io.write_bytes | near(50 | mib; 0.05))
        and (["batch", "0", "1"] - [.steps[].id] == [])'
    eventually has "/home/alice/slurm-$job.out" '^Energy '
    sjoule jobs --all-users --format json | holds "map(select(.job.id == \"$job\")) | length == 1"
}

@test "removing the packages stops the daemons, keeps the store, and leaves jobs running as before" {
    apt-get purge --yes 'sjoule*' 3>&-
    run -1 pgrep sjoule
    [[ -s /var/lib/sjoule/hub/sjoule.db && ! -e /etc/systemd/system/multi-user.target.wants/sjouled.service ]]
    systemctl restart slurmd
    eventually alice srun true
}
