#!/usr/bin/env bats
# sjoule suggest and the benchmark of its sizes, from dumps, with no hub and no Slurm.
load ../support/checks

setup() {
    cd -P "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml TZ=UTC
    echo "agent.run_dir = '$PWD'" >sjoule.toml
    printf '%s\n' '#!/bin/bash' '#SBATCH -t 1-00:00:00 --mem=64G  # A guess' '#SBATCH -c 16' './align' >job.sh
    echo 'JobID|JobName|User|State|Start|Elapsed|Timelimit|AllocCPUS|NNodes|NTasks|ReqMem|MaxRSS|TotalCPU|WorkDir' >jobs.txt
    for id in 1 2 3 4 5; do ran "$id" job.sh 3000M "$PWD"; done
}

# ran ID NAME PEAK FOLDER: a job that kept one of its 16 CPUs busy for an hour.
ran() {
    echo "$1|$2|ada|COMPLETED|2026-01-05T10:00:00|01:00:00|1-00:00:00|16|1||64G||01:00:00|$4"
    echo "$1.batch|batch||COMPLETED|2026-01-05T10:00:00|01:00:00||16|1|1||$3|01:00:00|"
} >>jobs.txt

suggest() { sjoule suggest --sacct jobs.txt "$@"; }

@test "it prints the evidence and a diff that patch applies, and leaves the script alone" {
    cp job.sh before
    suggest job.sh >out
    cmp job.sh before
    has out '^The largest used 2.93 GiB of memory'
    has out 'named "job.sh", of which 5 completed'
    patch -p0 <out
    [[ $(<job.sh) == $'#!/bin/bash\n#SBATCH -t 01:30:00 --mem=3600M  # A guess\n#SBATCH -c 1\n./align' ]]
    suggest job.sh | mentions '^No change is suggested'
}

@test "patch applies new lines, to a name with a space and a last line with no end" {
    ran 6 'my job[1].sh' 1000M "$PWD"
    ran 7 'my job1.sh' 9000M "$PWD"
    printf '#!/bin/bash\n#SBATCH --exclusive' >'my job[1].sh'
    suggest 'my job[1].sh' | patch -p0
    [[ $(<'my job[1].sh') == $'#!/bin/bash\n#SBATCH --exclusive\n#SBATCH --time=02:00:00' ]]
}

@test "JSON has the changes and the evidence, also from a pipe" {
    sjoule suggest job.sh --sacct - --format json <jobs.txt |
        holds '.suggested == {memory_bytes: (3600 | mib), time_seconds: 5400, cpus: 1} and .job_ids == ["1", "2", "3", "4", "5"]
               and .changes[1] == {option: "--mem", from: "64G", to: "3600M"} and .runs.peak_bytes == (3000 | mib)
               and (.diff | startswith("--- job.sh"))'
}

@test "another folder's script of the same name is not mixed in" {
    mkdir other scratch
    ran 6 job.sh 10G "$PWD/other"
    ran 7 job.sh 20G "$PWD/scratch"
    suggest job.sh --format json | holds '.job_ids | length == 5'
    cp job.sh other/
    (cd other && sjoule suggest job.sh --sacct ../jobs.txt --format json) | holds '.job_ids == ["6"]'
    sed -i '2a #SBATCH -D scratch' job.sh
    suggest job.sh --format json | holds '.job_ids == ["7"]'
}

@test "the name is that of --job-name, or of --name" {
    ran 6 fit 1000M "$PWD"
    suggest job.sh --name fit --format json | holds '.job_ids == ["6"]'
    sed -i '2a #SBATCH -J fit' job.sh
    suggest job.sh --format json | holds '.job_ids == ["6"]'
}

@test "a script that was saved on Windows gives the same diff, with a warning" {
    suggest job.sh >plain
    sed 's/$/\r/' job.sh >saved
    for encoding in UTF-8 UTF-16; do
        iconv -t "$encoding" saved >job.sh
        suggest job.sh >out 2>errors
        cmp plain out
        has errors 'dos2unix'
    done
}

@test "each failure names its cause" {
    run -2 suggest job.sh -o ./job.sh
    [[ $output == *'names the script itself'* ]]
    has job.sh '^#SBATCH -c 16$'
    run -1 suggest missing.sh
    [[ $output == *'missing.sh: No such file'* ]]
    run -1 suggest job.sh --name other
    [[ $output == *'no earlier run was found'* ]]
    sed -i 's/-c 16/-c 32/' job.sh
    run -1 suggest job.sh
    [[ $output == *'Run it once as it is'* ]]
    sed -i 's/64G/1.5G/' job.sh
    run -1 suggest job.sh
    [[ $output == *"job.sh: line 2: '1.5G' is not a value for --mem"* ]]
}

@test "the benchmark charges a task that was too small again at its old size" {
    echo 'process,status,memory,peak_rss,realtime' >trace.csv
    for peak in 1000 1000 1000 1000 1000 1000 1000 1000 1000 5000; do
        echo "A,COMPLETED,$((12000 << 20)),$((peak << 20)),60000" >>trace.csv
    done
    "$SJOULE_BUILD_DIR/bench/request-fit" trace.csv >out
    # Five tasks hold 1,200 MiB and one 12,000 MiB more, against five times 12,000 MiB.
    has out '^\| Memory-hours \| sjoule \| 70.0% \| 20.00% \(1 of 5\)'
}
