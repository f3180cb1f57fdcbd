#!/usr/bin/env bats
# Inputs far past the limits of docs/faults.md and docs/sacct-dumps.md. tests/cluster/faults.bats has the hub's limits.
load ../support/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$SJOULE_BUILD_DIR/bin:$PATH HOME=$PWD SJOULE_CONFIG=$PWD/sjoule.toml TZ=Europe/Berlin
    echo "agent.run_dir = '$PWD'" >sjoule.toml
    { header && row 1 n1; } >jobs.txt
}

header() { echo 'JobID|JobName|User|State|Submit|Start|End|AllocCPUS|NNodes|NodeList'; }
# row ID HOSTS [DAY]
row() { echo "$1|a|ada|COMPLETED|${3:-2026-01-05}T10:00:00|${3:-2026-01-05}T10:00:00|${3:-2026-01-05}T11:00:00|4|1|$2"; }
# repeated CHARACTER BYTES
repeated() { head -c "$2" /dev/zero | tr '\0' "$1"; }

# The cap is on CPU time, so a busy machine cannot fail a test.
capped() (
    ulimit -t 10 -v $((${MIB:-600} * 1024))
    "$@" >out 2>err
)

# refused PATTERN COMMAND...: it ends by itself, with one line that says why.
refused() {
    local status=0
    capped "${@:2}" || status=$?
    has err "$1"
    has err . 1
    ((status == 1 || status == 2))
}

@test "an endless file is refused, whatever it is given as" {
    refused 'is not text' sjoule jobs --sacct /dev/zero
    refused 'no header' sjoule jobs --sacct <(yes)
    refused 'limit of 64 MiB' sjoule jobs --sacct jobs.txt --intensity /dev/zero
    refused 'limit of 64 MiB' sjoule simulate --swf /dev/zero --intensity 300
    refused 'limit of 64 MiB' sjoule workflow --trace /dev/zero --sacct jobs.txt
    refused 'limit of 64 MiB' sjoule suggest /dev/zero --sacct jobs.txt
    refused 'limit of 64 MiB' sjoule policy replay --rules /dev/zero
    SJOULE_CONFIG=/dev/zero refused 'limit of 64 MiB' sjoule jobs --sacct jobs.txt
    printf '[site]\ncurrency = "EUR"\nprice_file = "/dev/zero"\n' >>sjoule.toml
    capped sjoule jobs --sacct jobs.txt
    has err 'limit of 64 MiB.*Costs are unknown'
}

@test "a dump that turns into an endless line, or endless lines of no use, gives the jobs before that" {
    capped sjoule jobs --format csv --sacct <(cat jobs.txt /dev/zero)
    has err 'line 3 does not end within the limit of 512 MiB'
    has out COMPLETED
    capped sjoule jobs --format csv --sacct <(cat jobs.txt && yes)
    tail -n 2 err | mentions 'limit of 6,000,000 empty or bad lines in a row'
    has out COMPLETED
    refused 'limit of 6,000,000 empty or bad lines in a row' sjoule jobs --sacct <(yes '')
}

@test "bad lines between good ones never end a dump" {
    capped sjoule usage --format json --sacct <(header && for id in 1 2 3; do seq 200000 && row "$id" n1; done)
    holds_in out '.[0].jobs == 3'
}

@test "a file of too many lines or of too long a line is refused before it is split" {
    repeated '\n' 20000000 >lines
    echo x >>lines
    repeated , 20000000 >commas
    for file in lines commas; do
        limit=$([[ $file == lines ]] && echo '2,000,000 lines' || echo '4 MiB')
        refused "limit of $limit" sjoule jobs --sacct jobs.txt --intensity $file
        refused "limit of $limit" sjoule simulate --swf $file --intensity 300
        refused "limit of $limit" sjoule workflow --trace $file --sacct jobs.txt
        refused "limit of $limit" sjoule suggest $file --sacct jobs.txt
        SJOULE_CONFIG=$file refused "limit of $limit" sjoule jobs --sacct jobs.txt
    done
}

@test "deep JSON and TOML are refused" {
    repeated '[' 20000000 >deep.json
    refused 'limit of 64' sjoule jobs --sacct jobs.txt --intensity deep.json
    refused 'limit of 64' sjoule jobs --sacct <(echo '{"jobs":' && cat deep.json)
    { echo -n 'a = ' && repeated '[' 1000000; } >sjoule.toml
    refused 'depth of 256' sjoule jobs --sacct jobs.txt
    { repeated x 1000000 | sed 's/x/a./g' && echo 'a = 1'; } >sjoule.toml
    refused 'sjoule.toml:1: .*limit of 10,000 dots' sjoule jobs --sacct jobs.txt
}

@test "ranges of hosts and tasks are not spelled out without end" {
    refused 'up to 100,000 nodes' sjoule jobs --sacct jobs.txt --node 'node[1-999999999]'
    refused 'is not a job id' sjoule jobs --sacct jobs.txt '1_[0-4000000000]'
    { header && row 1 'node[1-999999999]' && row '2_[0-4000000000]' n1; } >wide.txt
    capped sjoule usage --by node --sacct wide.txt
    capped sjoule jobs --format json --sacct wide.txt
    holds_in out 'length == 2'
    { header && for id in $(seq 300); do row "$id" "r${id}n[1-100000]"; done; } >wide.txt
    MIB=1200 refused 'limit of 500,000 nodes' sjoule usage --by node --sacct wide.txt
}

@test "the work follows the jobs, and not the length of the period" {
    { row 2 n1 2000-01-02 && row 3 n1 2099-01-01; } >>jobs.txt
    capped sjoule usage --sacct jobs.txt --since 0001-01-01 --until 9999 --by month,hour --format json
    holds_in out 'map(.jobs) == [1, 1, 1]'
    capped sjoule site --sacct jobs.txt --since 0001-01-01 --until 9999 --intensity 300
    capped sjoule simulate --sacct jobs.txt --cpus 8 --delay 36000d --intensity 300
    capped sjoule when --time 1h --delay 36000d --intensity 300
}

@test "numbers past their limits are refused with the limit" {
    refused '1000000000' sjoule jobs --sacct jobs.txt --limit 99999999999999
    refused '1 to 1000000' sjoule site --sacct jobs.txt --nodes 999999999
    refused 'at most 720h' sjoule simulate --sacct jobs.txt --cpus 8 --power-down 36000d --intensity 300
    refused 'at most 1,000,000 nodes' sjoule simulate --sacct jobs.txt --cpus 999999999 --per-node 1 --power-down 5m --intensity 300
    refused 'up to 20 values' sjoule policy replay --thresholds 1:999999999:1
}
