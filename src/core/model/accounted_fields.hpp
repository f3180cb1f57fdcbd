#pragma once

#include "core/model/accounted_job.hpp"

// The name under which each field of an accounted job is sent and stored: add to them, and never rename one.
// `id` and `step_list` are handled apart.
namespace sjoule {

void for_each_job_field(auto&& field) {
    field("task_list", &AccountedJob::task_list);
    field("cluster", &AccountedJob::cluster);
    field("name", &AccountedJob::name);
    field("user", &AccountedJob::user);
    field("account", &AccountedJob::account);
    field("partition", &AccountedJob::partition);
    field("state", &AccountedJob::state);
    field("hostlist", &AccountedJob::hostlist);
    field("gpu_type", &AccountedJob::gpu_type);
    field("cpu_ms", &AccountedJob::cpu_milliseconds);
    field("allocated_bytes", &AccountedJob::allocated_bytes);
    field("peak_bytes", &AccountedJob::peak_bytes);
    field("joules", &AccountedJob::joules);
    field("read_bytes", &AccountedJob::read_bytes);
    field("write_bytes", &AccountedJob::write_bytes);
    field("raw_id", &AccountedJob::raw_id);
    field("uid", &AccountedJob::uid);
    field("tasks", &AccountedJob::tasks);
    field("submit", &AccountedJob::submit);
    field("start", &AccountedJob::start);
    field("end", &AccountedJob::end);
    field("elapsed", &AccountedJob::elapsed_seconds);
    field("suspended", &AccountedJob::suspended_seconds);
    field("limit", &AccountedJob::limit_seconds);
    field("cpus", &AccountedJob::cpus);
    field("nodes", &AccountedJob::nodes);
    field("gpus", &AccountedJob::gpus);
    field("gpu_boards", &AccountedJob::gpu_boards);
    field("gpu_peak_utilization", &AccountedJob::gpu_peak_utilization);
    field("gpu_peak_mib", &AccountedJob::gpu_peak_mib);
    field("node_peak_mib", &AccountedJob::node_peak_mib);
    field("numbered_steps", &AccountedJob::numbered_steps);
    field("step_tasks", &AccountedJob::step_tasks);
    field("is_interactive", &AccountedJob::is_interactive);
    field("restarts", &AccountedJob::restarts);
    field("exit_status", &AccountedJob::exit_status);
    field("signal", &AccountedJob::signal);
    field("sharing", &AccountedJob::sharing);
    field("ran", &AccountedJob::ran);
    field("asked_all_memory", &AccountedJob::asked_all_memory);
    field("energy_rejected", &AccountedJob::energy_rejected);
}

void for_each_step_field(auto&& field) {
    field("id", &AccountedStep::id);
    field("state", &AccountedStep::state);
    field("start", &AccountedStep::start);
    field("elapsed", &AccountedStep::elapsed_seconds);
    field("cpus", &AccountedStep::cpus);
    field("exit_status", &AccountedStep::exit_status);
    field("signal", &AccountedStep::signal);
    field("cpu_ms", &AccountedStep::cpu_milliseconds);
    field("peak_bytes", &AccountedStep::peak_bytes);
    field("joules", &AccountedStep::joules);
}

}  // namespace sjoule
