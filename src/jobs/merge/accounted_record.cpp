#include "jobs/merge/accounted_record.hpp"

#include "core/model/notes.hpp"
#include "jobs/merge/accounted_energy.hpp"
#include "jobs/merge/figures.hpp"

namespace sjoule {

std::vector<Note> use_notes(const AccountedJob& job) {
    std::vector<Note> all;
    if (job.cpu_time_rejected && !job.cpu_milliseconds) all.push_back(notes::slurm_cpu_time_rejected());
    if (job.memory_rejected && !job.peak_bytes) all.push_back(notes::slurm_memory_rejected());
    if (is_seen_on_first_node_only(job)) all.push_back(notes::no_srun_step());
    if (job.steps_overlap && job.peak_bytes) all.push_back(notes::steps_overlap());
    if (job.has_unrecorded_steps) all.push_back(notes::unrecorded_steps());
    if (job.lacks_earlier_pieces) all.push_back(notes::earlier_size_missing());
    if (job.size_is_estimated) all.push_back(notes::earlier_size_estimated());
    if (job.pieces_may_overlap) all.push_back(notes::resizing_undated());
    return all;
}

// It runs for every job of a dump, and the calls would cost more than the arithmetic.
[[gnu::flatten]] AccountedEnergy fill_record(JobRecord& record, const AccountedJob& job, const Settings& settings) {
    const auto copy = [](Word word, Text& text) {
        if (!word.empty()) text.emplace(word.view());
    };
    record.id = job.id;
    copy(job.task_list, record.task_list);
    copy(job.cluster, record.cluster);
    copy(job.name, record.name);
    copy(job.user, record.user);
    copy(job.account, record.account);
    copy(job.partition, record.partition);
    copy(job.tag, record.tag);
    record.state = state_of(job);
    record.ran = job.ran && !job.is_runaway();
    record.submit = moment(job.submit);
    record.start = moment(job.start);
    record.end = moment(job.end);
    record.suspended_seconds = job.suspended_seconds.unpacked<double>();
    record.time.limit_seconds = job.limit_seconds.unpacked<std::int64_t>();
    if (!record.ran) return {};

    record.elapsed_seconds = job.elapsed_seconds.unpacked<double>();
    record.node_count = job.nodes.unpacked<std::int64_t>();
    record.cpus = job.cpus.unpacked<std::int64_t>();
    record.mean_cpus = rounded(job.mean_cpus.unpacked<double>(), 5);
    record.last_cpus = job.last_cpus.unpacked<std::int64_t>();
    record.gpu_count = job.gpus.unpacked<std::int64_t>();
    record.gpu.boards = rounded(gpu_boards_of(job, settings), 6);
    record.gpu.peak_utilization = rounded(job.gpu_peak_utilization.unpacked<double>(), 4);
    if (job.gpu_total_peak_mib) record.gpu.memory_peak_bytes = *job.gpu_total_peak_mib * bytes_per_mib;
    record.numbered_steps = job.numbered_steps.unpacked<std::int64_t>();
    auto& [energy, cpu, memory, io] = record.used;
    memory.allocated_bytes = job.allocated_bytes.unpacked();
    memory.peak_bytes = job.peak_bytes.unpacked();
    if (memory.peak_bytes && memory.allocated_bytes > 0)
        memory.efficiency = *real(memory.peak_bytes) / *real(memory.allocated_bytes);
    const AccountedEnergy found = energy_of(job, settings);
    cpu.efficiency = found.cpu_efficiency;
    energy.joules = found.joules();
    energy.by_quality[Quality::accounting] = found.slurms_joules;
    energy.by_quality[Quality::estimated] = found.estimated_joules;
    if (energy.joules) energy.quality = found.quality();
    energy.scope = found.scope;
    // CPUs can look quiet because GPUs did the work, or because Slurm did not see it.
    const bool is_unseen = may_hold_unlisted_gpus(job, settings) || is_seen_on_first_node_only(job);
    record.waste = waste_of(record, is_unseen ? Real{} : found.held_joules(), record.gpu.peak_utilization);
    return found;
}

}  // namespace sjoule
