# shellcheck shell=bash
# For the suites of jobload, jobgraph, the portal and the metrics.
load cluster

export HOSTILE_NAME='</script><script>alert(1)</script>"\<b>'

# Starts a job of alice's on both nodes and their GPUs, of which n2's second is idle. Its id is left in busy.id.
start_busy_job() {
    for gpu in n1/gpu0 n1/gpu1 n2/gpu0; do echo 300 >"$gpu.watts"; done
    submit --job-name "$HOSTILE_NAME" --nodes 2 --gres gpu:2 --mem 400 --time 20 \
        --wrap 'srun ./workload cpu 1; srun ./workload private 100 900' >busy.id
    eventually job_has "$(<busy.id)" '.job.elapsed_seconds > 12 and .job.account == "chem" and .job.numbered_steps == 2'
}

load_has() { jobload --format json -j "$1" | holds "$2"; }

# status_of CURL_ARGUMENT...: the reply is left in reply.txt.
status_of() { curl -s --noproxy '*' -o reply.txt -w '%{http_code}' "$@"; }
sign_in() { [[ $(status_of -L -c "$1.jar" "$(as "$1" sjoule web)") == 200 ]]; }

# With no member that the schema lacks, so that it cannot fall behind.
fits_schema() {
    jq 'walk(if type == "object" and has("required") then .additionalProperties = false else . end)' \
        "$BATS_TEST_DIRNAME/../../docs/job.schema.json" >strict.schema.json &&
        /usr/bin/python3 -m jsonschema --instance "$1" strict.schema.json
}
