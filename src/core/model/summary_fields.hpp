#pragma once

#include "core/model/job_summary.hpp"

namespace sjoule {

// The fields of a summary that are stored and sent, in their order. Add new ones at the end.
void visit_summary_fields(auto& job, auto&& field) {
    const auto each = [&](auto&... values) { (field(values), ...); };
    auto& [energy, cpu, memory, io] = job.used;
    each(job.id, job.uid, job.user, job.name, job.account, job.partition, job.state, job.task_list, job.tasks, job.ran);
    each(job.submit, job.start, job.end, job.elapsed_seconds, job.suspended_seconds, job.time.limit_seconds);
    each(job.node_count, job.cpus, job.gpu_count, job.numbered_steps, cpu.efficiency, memory.allocated_bytes,
         memory.peak_bytes, job.node_peak_bytes, memory.efficiency);
    each(energy.joules, energy.quality, energy.scope, energy.coverage, job.maybe_shared, job.partly_read,
         job.waste.joules, job.waste.cause);
    for (auto& joules : energy.by_quality.joules) field(joules);
    each(job.metered_gpus, job.gpus_under_threshold, job.gpu.mean_watts, job.gpu.utilization, job.gpu.boards,
         job.gpu.peak_utilization, job.gpu.memory_peak_bytes, job.mean_cpus, job.last_cpus, job.may_lack_gpus);
    each(job.intensity, job.intensity_at_submit, job.by_forecast);
    for (auto& amount : job.burdens) field(amount);
    auto& demand = job.demand;
    each(demand.options, demand.is_batch, demand.step_tasks, demand.steps_overlap, demand.threads_per_core,
         demand.rms_cpus, demand.node_bytes, demand.memory_share, demand.is_sampled, demand.ran_out_of_memory,
         demand.gpu_bytes);
    auto& workflow = job.workflow;
    each(job.tag, workflow.engine, workflow.rule, workflow.run_hash, workflow.folder_hash, job.work.units,
         job.work.joules_per_unit, job.hostlist, job.node_portions, job.gpu.type, io.file_opens);
    for (auto* joules : {&energy.cpu_joules, &energy.dram_joules, &energy.gpu_joules, &energy.rest_joules,
                         &energy.held_joules, &energy.used_joules})
        field.whole(*joules);
    field(job.cpu_model);
    auto& saving = job.saving;
    each(saving.allowed_slowdown, saving.method, saving.slowdown, saving.slowdown_error, saving.slowdown_bound,
         saving.joules, saving.joules_error, saving.quality, saving.control, saving.best_level,
         saving.limit_extension_seconds, saving.trial);
    // A stored summary has a restart count only if its job was requeued, and then each attempt has one.
    field(job.attempt);
    field(job.has_written_energy);
}

}  // namespace sjoule
