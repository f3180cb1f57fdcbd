# shellcheck shell=bash
# Questions for the test cluster's Slurm, from the suites and the benchmarks.
# A command that fails prints nothing too, so each of these checks the status before it trusts the output.

queue_is_empty() {
    local jobs
    jobs=$(squeue --noheader) && [[ -z $jobs ]]
}

left_queue() {
    local ids
    ids=$(squeue --noheader --format=%A) && [[ -n $1 && $'\n'$ids$'\n' != *$'\n'"$1"$'\n'* ]]
}

no_node_is_drained() {
    local reasons
    reasons=$(sinfo --noheader --list-reasons) && [[ -z $reasons ]]
}
