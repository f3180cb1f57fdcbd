#!/usr/bin/env bats
# Real jobs are sampled at the default interval, and submitted again with each change that the advice suggests.
# shellcheck disable=SC2016 # The jobs' own shells expand these.
load advice

# Most jobs do their work after the agent's early readings, and need over 1 GiB, the least that the advice asks for.
write_memory_jobs() {
    script spike '--mem=5G' 'sleep 5; ./workload private 1100 0
        for part in {1..10}; do ./workload mixed 0 115 0 $SLURM_JOB_ID.$part.data; done; sleep 6; rm $SLURM_JOB_ID.*.data'
    script swarm '--mem-per-cpu=5G' 'sleep 5; for _ in 1 2 3 4 5 6; do ./workload private 190 3 & pids+=($!); done
        for pid in "${pids[@]}"; do wait $pid; done'
    script shm '--mem=5G' 'srun fallocate -l 600M /dev/shm/$SLURM_JOB_ID; srun ./workload private 550 1; rm /dev/shm/$SLURM_JOB_ID'
    script mpi '--nodes=1 --ntasks=2 --mem-per-cpu=2500M' \
        'mpirun --mca oob_tcp_if_include lo -np 2 --bind-to none ./workload private 550 4'
    script uneven '--nodes=2 --mem=5G' 'srun sh -c "./workload private \$((20 + 1100 * SLURM_NODEID)) 1; ./workload cpu 1"'
    script steps '--nodes=1 --ntasks=2 --mem-per-cpu=4G' 'srun -n1 --exact ./workload private 20 3 &
        srun -n1 --exact ./workload private 1100 2; wait'
    script spare '--nodes=2 --nodelist=n1,n2 --mem=100M' './workload cpu 2; sleep 8'
    script signal '--time=4:00:00 --signal=B:USR1@900 --mem=100M' 'sleep 35'
    script all '--mem=0' './workload private 1100 1'
    script threads '--cpus-per-task=2 --mem-per-cpu=700M --time=10:00:00' './workload private 1100 8'
    # Their files may still be in the page cache when they start, and their cgroups are then not charged with them.
    script mapped '--mem=6G' "sleep 5; ./workload scan mapped.data 4; $PRINT_KERNEL_PEAK"
    script reread '--mem=10G' "cat reread.data reread.data >/dev/null; sleep 1; $PRINT_KERNEL_PEAK"
    script slow '--mem=10G' "for part in 0 1 2 0 1 2; do
        dd if=slow.data of=/dev/null bs=1M skip=\$((part * 367)) count=367 status=none; sleep 5; done; $PRINT_KERNEL_PEAK"
}

write_gpu_jobs() {
    local use='watts=$SLURMD_NODENAME/gpu${SLURM_JOB_GPUS%%,*}.watts; echo 380 >$watts; sleep 11; echo 50 >$watts; sleep 1'
    script gpus '--gpus=2 --mem=100M' "$use"
    script gres '--gres=gpu:2 --mem-per-gpu=600M' "./workload private 1100 0; $use"
    script node '--gpus-per-node=2 --mem=100M' "$use"
    script task '--ntasks=1 --gpus-per-task=2 --mem=100M' "$use"
    script ranks '--nodes=1 --gpus=2 --ntasks-per-gpu=1 --mem=100M' "$use; srun echo rank"
    script none '--gpus=1 --cpus-per-gpu=1 --mem-per-gpu=1500M' './workload private 1100 11'
}

run_scripts() {
    local file
    for file in "$@"; do start "$(basename "$file" .sh)"; done
    PATIENCE_SECONDS=400 eventually queue_is_empty
}

setup_file() {
    setup
    local file name
    chmod a+w n?/gpu?.watts
    for name in mapped reread slow; do dd if=/dev/zero of="$name.data" bs=1M count=1100 conv=fsync status=none; done
    script array '--array=1-7 --mem=4G' './workload private $((SLURM_ARRAY_TASK_ID == 7 ? 1500 : 54)) 1'
    start array bob
    write_memory_jobs
    write_gpu_jobs
    mv array.sh array.script
    run_scripts ./*.sh
    for file in *.sh; do
        name=${file%.sh}
        finish "$(<"$name.id")"
        mv "$(<"$name.id").json" "$name.json"
        jq .advice "$name.json" | changes_in | follow_each "$name"
    done
    mv array.script array.sh
    as bob sjoule advise --format json >habits.json
    changes_in <habits.json | follow_each array
    # As on another node, where no earlier job has read the files.
    for name in mapped reread slow; do dd if="$name.data" iflag=nocache count=0 status=none; done
    run_scripts ./*-*.sh
}

advised() { holds_in "$1.json" 'any(.advice[].text; test($pattern))' --arg pattern "$2"; }

@test "a spike before a large write is in the peak, and the advice leaves room for it" {
    holds_in spike.json '.memory.peak_bytes | near(1100 | mib; 0.05)'
    advised spike 'replace --mem with the line below\. Try:  #SBATCH --mem=[2-4]G$'
    was_safe spike
}

@test "a spike across many processes is in the peak, and the advice keeps --mem-per-cpu" {
    holds_in swarm.json '.memory.peak_bytes | near(6 * 190 | mib; 0.05)'
    advised swarm 'replace --mem-per-cpu with the line below\. Try:  #SBATCH --mem-per-cpu=2[0-9]+M$'
    was_safe swarm
}

@test "a file that is mapped or read again still fits, so the job's limit evicts none of it" {
    for name in mapped slow; do holds_in "$name.json" '.memory.upper_bound_bytes > (1100 | mib)'; done
    for name in mapped reread slow; do
        was_safe "$name"
        held "$name-all" | holds '$peak < (.[0].sizes[3] | mib) * 0.9' --argjson peak "$(<"$name-all.out")"
    done
}

@test "files in /dev/shm count beside the next step's memory" { was_safe shm; }

@test "an MPI job keeps its ranks" {
    was_safe mpi
    has mpi-all.sh '^#SBATCH --ntasks=2$'
}

@test "a job on two nodes is sized for the fuller one" { was_safe uneven; }

@test "memory by the CPU is enough for the largest of the steps that share the job" {
    advised steps 'Do the same on any srun line that has such an option. Try:  #SBATCH --mem-per-cpu='
    was_safe steps
}

@test "an idle node goes, with the list of nodes that named it" { was_safe spare; }

@test "a shorter limit leaves room for a signal that comes before it" { was_safe signal; }

@test "--mem=0 is replaced by a size" { was_safe all; }

@test "fewer CPUs bring more memory for each, and the advice on time holds with them" {
    advised threads '#SBATCH --cpus-per-task=1 --mem-per-cpu=1400M$'
    advised threads '#SBATCH --time='
    was_safe threads
}

@test "fewer GPUs are asked for in the job's own option, on the same node and with the same memory" {
    advised gpus '#SBATCH --gpus=1$'
    advised gres '#SBATCH --gres=gpu:1 --mem-per-gpu=1200M$'
    advised node 'Remove any --gpus-per-node from the script\..* Try:  #SBATCH --gres=gpu:1$'
    advised task '#SBATCH --gpus-per-task=1$'
    for name in gpus gres node task ranks; do was_safe "$name"; done
    has ranks-all.out '^rank$' 2
}

@test "an idle GPU goes, with the options that depend on it" {
    was_safe none
    held none-all | holds '.[0].sizes[-1] == 0'
}

@test "an uneven array is sized for its largest task, and no task's own report sizes it" {
    holds_in habits.json 'any(.text | test("jobs named .array., and suits all 7 completed ones.*#SBATCH --mem=2G$"))'
    job_has "$(<array.id)_1" '.advice | every(.text | test("sjoule advise") and (test("Try:") | not))'
    was_safe array
}

@test "an salloc session gets options for its command, and no line for a script" {
    job=$(as alice salloc --mem=5G sh -c 'srun ./workload private 50 3; echo $SLURM_JOB_ID')
    finish "$job"
    advised "$job" 'In the salloc or srun command, replace --mem with the options below\. Try:  --mem=1G$'
}
