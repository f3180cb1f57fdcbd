#!/usr/bin/env bats
# Which GPU a job is charged, for several layouts of gres.conf, against the device that the job can really open.
# shellcheck disable=SC2016 # Single quotes hold jq's and jobs' variables.
load gpus

WATTS=(120 300)

setup_file() {
    setup
    write_can_open
    for minor in 0 1; do draw n1 "gpu$minor" "${WATTS[minor]}"; done
}

teardown() { rm -f n1/sysroot/gpus/*.pids /etc/slurm/fake_gpus.conf; }

# was_charged NAME MINOR
was_charged() {
    holds_in "$1.json" '(.gpus | map(.uuid)) == ["GPU-simulated-n1-\($minor)"] and (.gpus[0].mean_watts | near($watts; 0.15))' \
        --argjson minor "$2" --argjson watts "${WATTS[$2]}"
}

# two_jobs MINOR: with one job on each GPU, Slurm's GPU 0 is that device, and each job is charged the one that it can open.
two_jobs() {
    for name in a b; do FIRST='./can-open; echo $SLURM_JOB_GPUS >&2; sleep 2' hold "$name" --gres gpu:1 --error "$name.number"; done
    for name in a b; do
        let_go "$name"
        [[ $(<"$name.out") == "$(($(<"$name.number") ^ $1))" ]]
        was_charged "$name" "$(<"$name.out")"
        holds_in "$name.json" '.gpus[0].index == $number and .notes == [] and .energy.coverage == 1' --argjson number "$(<"$name.number")"
    done
}

# both_ways MINOR GRES GRES_CONF_LINE...: first as a site has it, and then with the numbering alone, for which the
# device files are hidden from the plugin.
both_ways() {
    layout yes "${@:2}"
    two_jobs "$1"
    mv n1/sysroot/dev n1/sysroot/hidden
    two_jobs "$1"
    mv n1/sysroot/hidden n1/sysroot/dev
}

@test "gres.conf in the order of the devices, with Links that say otherwise" {
    both_ways 0 gpu:2 'Name=gpu File=/run/gpus/nvidia0 Links=2,-1' 'Name=gpu File=/run/gpus/nvidia1 Links=-1,2'
}

@test "gres.conf in the reverse order" {
    both_ways 1 gpu:2 'Name=gpu File=/run/gpus/nvidia1' 'Name=gpu File=/run/gpus/nvidia0'
}

@test "two types, which slurm.conf lists in another order than gres.conf" {
    both_ways 1 gpu:v100:1,gpu:a100:1 'Name=gpu Type=a100 File=/run/gpus/nvidia0' 'Name=gpu Type=v100 File=/run/gpus/nvidia1'
}

# detect_gpus LINKS_OF_NVIDIA1 LINKS_OF_NVIDIA0
# Debian's Slurm is built without NVML. This file stands in for what it would detect, and the rest is Slurm's own code.
detect_gpus() {
    local cpus
    # Slurm 25.05 and later want a GPU's cores to be whole sockets.
    cpus="$(nproc)|0-$(($(nproc) - 1))"
    printf 'simulated|%s|%s|/run/gpus/nvidia%s\n' "$cpus" "$1" 1 "$cpus" "$2" 0 >/etc/slurm/fake_gpus.conf
}

@test "AutoDetect, where the PCI addresses are not in the order of the devices" {
    detect_gpus -1,0 0,-1
    both_ways 1 gpu:simulated:2 AutoDetect=nvml
}

@test "AutoDetect, with a GPU that slurm.conf does not count and that every job can therefore open" {
    # slurmctld refuses links to a GPU that it does not count.
    detect_gpus '(null)' '(null)'
    layout yes gpu:1 AutoDetect=nvml
    as alice srun -w n1 ./can-open >uncounted
    [[ $(<uncounted) == 1 ]]
    FIRST='sleep 2' hold a --gres gpu:1
    let_go a
    was_charged a 0
}

@test "gres.conf has changed since slurmd read it, and what the job can open decides" {
    layout yes gpu:2 'Name=gpu File=/run/gpus/nvidia1' 'Name=gpu File=/run/gpus/nvidia0'
    echo 'Name=gpu File=/run/gpus/nvidia[0-1]' >/etc/slurm/gres.conf
    two_jobs 1
}

@test "a job's environment does not change which GPU it is charged" {
    layout yes gpu:2 'Name=gpu File=/run/gpus/nvidia[0-1]'
    FIRST='SLURM_STEP_GPUS=1 SLURM_JOB_GPUS=1 CUDA_VISIBLE_DEVICES=GPU-simulated-n1-1 srun ./can-open; sleep 2' \
        hold a --gres gpu:1 --export ALL,SLURM_JOB_GPUS=1,CUDA_VISIBLE_DEVICES=GPU-simulated-n1-1
    let_go a
    [[ $(<a.out) == 0 ]]
    was_charged a 0
}

# runs_on MINOR NAME...: the driver lists a process of each of those jobs on that GPU.
runs_on() {
    local name count=0
    for name in "${@:2}"; do echo "$((count++)) $(<"$name.out")"; done >"n1/sysroot/gpus/$((1 - $1)).pids"
}

@test "with no confinement, a job is charged the GPU on which it runs, and nothing of the other stays" {
    layout no gpu:2 'Name=gpu File=/run/gpus/nvidia[0-1]'
    FIRST='echo $$' hold a --gres gpu:1
    series_has() { sjoule report "$(<a.id)" --series --format json | holds "$1"; }
    eventually series_has 'map(select(.metric == "gpu_joules" and .device == "GPU-simulated-n1-0")) | length > 2'
    runs_on 1 a
    eventually series_has 'map(select(.metric == "gpu_joules" and .device == "GPU-simulated-n1-1")) | length > 2'
    let_go a
    was_charged a 1
    holds_in a.json '.job.elapsed_seconds as $t | any(.notes[]; test("counted only from"))
        and (.energy | (.coverage | numbers) < 1 and (.gpu_joules / .coverage | near(300 * $t; 0.1)))'
    series_has 'every(.[] | select(.metric | startswith("gpu")); .device == "GPU-simulated-n1-1")'
}

@test "with no confinement, a job on its neighbour's GPU has no GPU figures and says why, and the neighbour keeps its own" {
    for name in a b; do FIRST='echo $$' hold "$name" --gres gpu:1; done
    runs_on 1 a b
    eventually job_has "$(<a.id)" 'any(.notes[]; test("GPU energy is left out: this job and another"))'
    for name in a b; do let_go "$name"; done
    holds_in a.json '.gpus == [] and .energy.gpu_joules == null and .energy.coverage == 0 and .job.gpus == 1'
    was_charged b 1
    no_node_is_drained
}
