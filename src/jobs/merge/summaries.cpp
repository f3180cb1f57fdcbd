#include "jobs/merge/summaries.hpp"

#include "core/model/full_speed.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/notes.hpp"
#include "jobs/advice/burdens.hpp"
#include "jobs/merge/accounted_energy.hpp"
#include "jobs/merge/accounted_record.hpp"
#include "jobs/merge/demand.hpp"

namespace sjoule {
namespace {

void count_metered_gpus(JobSummary& summary, const std::vector<GpuFigures>& gpus, double threshold_watts) {
    for (const GpuFigures& gpu : gpus) {
        const Real watts = gpu.metered_board_watts();
        if (!watts) continue;
        ++summary.metered_gpus;
        if (gpu_watts_at_full_speed(summary, watts, gpu.idle_watts) < threshold_watts) ++summary.gpus_under_threshold;
    }
}

}  // namespace

JobSummary summarise(const AccountedJob& job, const Settings& settings) {
    JobSummary summary;
    summary.may_lack_gpus = fill_record(summary, job, settings).may_lack_gpus;
    summary.tasks = job.tasks;
    summary.uid = job.uid.unpacked();
    summary.workflow = workflow_labels_of(job);
    if (!summary.ran) return summary;
    summary.hostlist = job.hostlist.view();
    summary.gpu.type = known_text(job.gpu_type.view());
    if (job.node_peak_mib) summary.node_peak_bytes = *job.node_peak_mib * bytes_per_mib;
    summary.demand = demand_of(job);
    summary.has_written_energy = has_written_energy(job);
    summary.maybe_shared = summary.used.energy.by_quality[Quality::accounting] && !summary.has_written_energy &&
                           sharing_of(job, settings) < Sharing::exclusive;
    return summary;
}

JobSummary summarise(const Job& job, const SiteSettings& site) {
    JobSummary summary{job, {}};
    for (const NodeFigures& node : job.nodes) raise_to(summary.node_peak_bytes, node.used.memory.peak_bytes);
    summary.hostlist = compress_hostlist(job.hosts);
    summary.node_portions = node_portions_of(job, {});
    summary.partly_read = job.used.energy.coverage.value_or(1) < 0.95;
    for (const Note& note : job.notes) {
        summary.may_lack_gpus = summary.may_lack_gpus || note == notes::gpus_maybe_missing;
        summary.maybe_shared =
            summary.maybe_shared || note == notes::nodes_maybe_shared || note == notes::nodes_seem_unshared;
    }
    summary.burdens = rules::burdens_of(job);
    count_metered_gpus(summary, job.gpus, site.gpu_threshold_watts);
    return summary;
}

JobSummary summarise_published(const Job& job, const SiteSettings& site) {
    JobSummary summary = summarise(job, site);
    summary.ran = job.start || job.elapsed_seconds > 0;
    if (!job.hosts.empty()) summary.node_count = std::ssize(job.hosts);
    summary.intensity = job.carbon.mean_intensity;
    summary.intensity_at_submit = summary.ran ? job.carbon.intensity_at_submit : std::nullopt;
    summary.by_forecast = job.carbon.basis == IntensityBasis::forecast;
    return summary;
}

std::vector<NodePortion> node_portions_of(const Job& job, const std::vector<NodeUsage>& parts) {
    if (job.nodes.size() < 2) return {};
    std::map<std::string_view, const NodeUsage*> by_node;
    for (const NodeUsage& part : parts) by_node[part.node] = &part;
    // A node that sent nothing still held its CPUs, so those are then divided evenly.
    const bool knows_sizes = by_node.size() == job.nodes.size();
    std::vector<NodePortion> portions;
    for (const NodeFigures& node : job.nodes) {
        NodePortion& portion = portions.emplace_back();
        portion.energy = static_cast<float>(node.used.energy.joules.value_or(0));
        if (const auto part = by_node.find(node.name); knows_sizes && part != by_node.end()) {
            const auto seconds = static_cast<float>(to_seconds(part->second->until - part->second->first_seen));
            const float held = job.mean_cpus ? seconds : 1;
            portion.cpus = static_cast<float>(part->second->cores) * held;
            portion.gpus = static_cast<float>(part->second->gpu_count) * held;
        }
    }
    return portions;
}

}  // namespace sjoule
