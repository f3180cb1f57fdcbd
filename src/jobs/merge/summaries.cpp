#include "jobs/merge/summaries.hpp"

#include "core/model/gpu_draw.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/burdens.hpp"
#include "jobs/merge/accounted_energy.hpp"
#include "jobs/merge/conversions.hpp"
#include "jobs/merge/demand.hpp"
#include "jobs/merge/waste.hpp"

namespace sjoule {
namespace {

std::string_view view_of(const Text& text) { return text ? std::string_view{*text} : std::string_view{}; }

void set_end_so_far(JobSummary& summary, Real suspended_seconds) {
    if (summary.end || !summary.start || !summary.elapsed_seconds) return;
    const double seconds = *summary.elapsed_seconds + suspended_seconds.value_or(0);
    summary.end = *summary.start + std::chrono::milliseconds{std::llround(seconds * 1000)};
}

// The share of the GPUs' time in which they worked.
Real add_gpus(JobSummary& summary, const std::vector<GpuFigures>& gpus, double threshold_watts) {
    double watts = 0;
    double utilization = 0;
    double watched = 0;
    double use = 0;
    double judged = 0;
    for (const GpuFigures& gpu : gpus) {
        const bool at_idle = draws_idle_power(gpu.mean_watts, gpu.idle_watts);
        if (gpu.mean_watts && gpu.quality != "estimated" && gpu.share.value_or(1) > 0) {
            const double board_watts = *gpu.mean_watts / gpu.share.value_or(1);
            watts += board_watts;
            ++summary.metered_gpus;
            if (board_watts < threshold_watts) ++summary.gpus_under_threshold;
        }
        utilization += gpu.utilization.value_or(0);
        if (gpu.utilization) ++watched;
        if (!at_idle) use += gpu.utilization.value_or(0);
        if (at_idle || gpu.utilization) ++judged;
    }
    if (summary.metered_gpus > 0) summary.gpu_mean_watts = watts / static_cast<double>(summary.metered_gpus);
    if (watched > 0) summary.gpu_utilization = utilization / watched;
    return judged > 0 ? Real{use / judged} : std::nullopt;
}

}  // namespace

JobSummary summarise(const AccountedJob& job, const Settings& settings) {
    JobSummary summary;
    summary.id = job.id;
    summary.task_list = job.task_list.view();
    summary.tasks = job.tasks;
    summary.uid = job.uid.unpacked();
    summary.name = job.name.view();
    summary.user = job.user.view();
    summary.account = job.account.view();
    summary.partition = job.partition.view();
    summary.state = job.state.view();
    summary.ran = job.ran && !job.is_runaway();
    summary.submit = moment(job.submit);
    summary.start = moment(job.start);
    summary.end = moment(job.end);
    summary.limit_seconds = job.limit_seconds.unpacked<std::int64_t>();
    if (!summary.ran) return summary;

    summary.elapsed_seconds = job.elapsed_seconds.unpacked<double>();
    set_end_so_far(summary, job.suspended_seconds.unpacked<double>());
    summary.nodes = job.nodes.unpacked<std::int64_t>();
    summary.cpus = job.cpus.unpacked<std::int64_t>();
    summary.gpus = job.gpus.unpacked<std::int64_t>();
    summary.numbered_steps = job.numbered_steps.unpacked<std::int64_t>();
    summary.cpu_efficiency = cpu_efficiency_of(job);
    summary.allocated_bytes = job.allocated_bytes.unpacked();
    summary.peak_bytes = job.peak_bytes.unpacked();
    if (job.node_peak_mib) summary.node_peak_bytes = *job.node_peak_mib * bytes_per_mib;
    if (summary.peak_bytes && summary.allocated_bytes > 0) {
        summary.memory_efficiency = *real(summary.peak_bytes) / *real(summary.allocated_bytes);
    }
    summary.demand = demand_of(job);
    const AccountedEnergy energy = energy_of(job, settings);
    summary.joules = energy.joules;
    summary.joules_by_quality.at(index_of(energy.quality)) = energy.joules.value_or(0);
    summary.scope = energy.scope;
    summary.maybe_shared = energy.quality == Quality::accounting && job.sharing == Sharing::untold;
    set_waste(summary, energy.held_joules(), job.gpu_peak_utilization.unpacked<double>());
    return summary;
}

JobSummary summarise(const Job& job, const SiteSettings& site) {
    const JobFacts& facts = job.job;
    const EnergyFigures& energy = job.used.energy;
    JobSummary summary;
    summary.id = parse_job_id(view_of(facts.id)).value_or(JobId{});
    summary.name = view_of(facts.name);
    summary.user = view_of(facts.user);
    summary.account = view_of(facts.account);
    summary.partition = view_of(facts.partition);
    summary.state = view_of(facts.state);
    summary.ran = facts.start.has_value();
    summary.submit = facts.submit;
    summary.start = facts.start;
    summary.end = facts.end;
    summary.limit_seconds = job.time.limit_seconds;
    if (!summary.ran) return summary;

    summary.elapsed_seconds = facts.elapsed_seconds;
    set_end_so_far(summary, facts.suspended_seconds);
    if (!facts.nodes.empty()) summary.nodes = std::ssize(facts.nodes);
    summary.cpus = facts.cpus;
    summary.gpus = facts.gpus;
    summary.numbered_steps = facts.numbered_steps;
    summary.cpu_efficiency = job.used.cpu.efficiency;
    summary.allocated_bytes = job.used.memory.allocated_bytes;
    summary.peak_bytes = job.used.memory.peak_bytes;
    for (const NodeFigures& node : job.nodes) raise_to(summary.node_peak_bytes, node.used.memory.peak_bytes);
    summary.memory_efficiency = job.used.memory.efficiency;
    summary.joules = real(energy.joules);
    summary.partly_read = energy.coverage.value_or(1) < 0.95;
    for (std::size_t i = 0; i < quality_names.size(); ++i) {
        summary.joules_by_quality.at(i) = real(energy.by_quality.joules.at(i)).value_or(0);
    }
    summary.scope = named<Scope>(scope_names, view_of(energy.scope)).value_or(Scope::unknown);
    summary.burdens = rules::burdens_of(job);
    const Real gpu_use = add_gpus(summary, job.gpus, site.gpu_threshold_watts);
    set_waste(summary, real(energy.held_joules), gpu_use);
    return summary;
}

}  // namespace sjoule
