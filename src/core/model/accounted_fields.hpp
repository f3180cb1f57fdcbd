#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/for_each.hpp"

// Calls `field` for each of these members, with its name and a pointer to it.
#define SJOULE_MEMBERS(Record, ...) SJOULE_FOR_EACH(SJOULE_MEMBER, Record, __VA_ARGS__)
#define SJOULE_MEMBER(Record, name) field(#name, &Record::name)

// The name under which each field of an accounted job is sent and stored: add to them, and never rename one.
// `id` and `step_list` are handled apart.
namespace sjoule {

void for_each_job_field(auto&& field) {
    SJOULE_MEMBERS(AccountedJob, task_list, cluster, name, user, account, partition, state, hostlist, gpu_type);
    SJOULE_MEMBERS(AccountedJob, allocated_bytes, peak_bytes, joules, read_bytes, write_bytes);
    SJOULE_MEMBERS(AccountedJob, raw_id, uid, tasks, submit, start, end, cpus, nodes, gpus, gpu_boards);
    SJOULE_MEMBERS(AccountedJob, gpu_peak_utilization, gpu_peak_mib, node_peak_mib, numbered_steps, step_tasks);
    SJOULE_MEMBERS(AccountedJob, restarts, exit_status, signal, sharing, gpu_total_peak_mib);
    SJOULE_MEMBERS(AccountedJob, ran, asked_all_memory, is_interactive, energy_rejected);
    SJOULE_MEMBERS(AccountedJob, gpu_parts, cpus_per_core, mean_cpus, uses_mps, steps_overlap, has_unrecorded_steps);
    SJOULE_MEMBERS(AccountedJob, lacks_earlier_pieces, cpu_time_rejected, memory_rejected);
    SJOULE_MEMBERS(AccountedJob, last_cpus, pieces_may_overlap, may_hold_gpus, size_is_estimated);
    SJOULE_MEMBERS(AccountedJob, tag, rule, run_hash, folder_hash, engine);
    SJOULE_MEMBERS(AccountedJob, energy_was_written);
    field("cpu_ms", &AccountedJob::cpu_milliseconds);
    field("elapsed", &AccountedJob::elapsed_seconds);
    field("suspended", &AccountedJob::suspended_seconds);
    field("limit", &AccountedJob::limit_seconds);
}

void for_each_step_field(auto&& field) {
    SJOULE_MEMBERS(AccountedStep, id, name, state, start, cpus, exit_status, signal, peak_bytes, joules);
    field("cpu_ms", &AccountedStep::cpu_milliseconds);
    field("elapsed", &AccountedStep::elapsed_seconds);
}

}  // namespace sjoule
