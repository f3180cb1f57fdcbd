#include "jobs/timeline/held_node.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"

namespace sjoule {

std::string HeldNode::gpu_name(std::size_t gpu) const {
    return "GPU " + std::to_string(gpus.at(gpu).slurm_index.value_or(static_cast<int>(gpu)));
}

double HeldNode::part_of_board(std::size_t gpu) const {
    double board = 0;
    for (const GpuUsage& other : gpus) board += other.meter == gpus.at(gpu).meter ? other.share : 0;
    return board > 0 ? gpus.at(gpu).share / board : 1;
}

std::vector<HeldNode> held_nodes(std::vector<const NodeUsage*> parts, const JobRecord& job) {
    std::sort(parts.begin(), parts.end(), [](const NodeUsage* a, const NodeUsage* b) {
        if (a->node != b->node) return host_order(a->node, b->node);
        return std::pair{a->identity.raw_id, a->first_seen} < std::pair{b->identity.raw_id, b->first_seen};
    });
    std::vector<HeldNode> nodes;
    for (const NodeUsage* part : parts) {
        const NodeUsage* last = nodes.empty() ? nullptr : nodes.back().parts.back();
        if (last == nullptr || last->node != part->node || last->identity.raw_id != part->identity.raw_id) {
            nodes.push_back({part->node, part->first_seen, part->until, {}, {}, {}, {}});
        }
        HeldNode& node = nodes.back();
        node.parts.push_back(part);
        node.until = std::max(node.until, part->until);
        if (part->cores > 0) raise_to(node.cpus, Real{part->cores});
        raise_to(node.memory_limit_bytes, part->allocated_memory_bytes);
        if (!part->gpus.empty()) node.gpus = part->gpus;
        std::ranges::stable_sort(node.gpus, {}, &GpuUsage::slurm_index);
    }
    // A site may count either cores or hardware threads as CPUs, and only the job's total tells which.
    double cores = 0;
    bool comparable = job.cpus && nodes.size() >= job.hosts.size();
    for (const HeldNode& node : nodes) {
        cores += node.cpus.value_or(0);
        comparable = comparable && node.cpus;
    }
    for (HeldNode& node : nodes) {
        if (node.cpus)
            *node.cpus *= comparable ? static_cast<double>(*job.cpus) / cores : node.parts[0]->threads_per_core;
    }
    return nodes;
}

const Series* find_series(const std::vector<Series>& all, Metric metric, std::string_view device) {
    const auto found = std::ranges::find_if(
        all, [&](const Series& series) { return series.metric == metric && series.device == device; });
    return found != all.end() ? &*found : nullptr;
}

std::string_view estimate_remark(const EnergyFigures& energy) {
    if (energy.quality != Quality::estimated) return {};
    return energy.by_quality[Quality::estimated] == energy.joules ? "estimated" : "partly estimated";
}

}  // namespace sjoule
