#pragma once

#include "core/model/job.hpp"
#include "core/model/usage.hpp"

namespace sjoule {

// What a job holds on one node.
struct HeldNode {
    std::string name;
    WallTime from;
    WallTime until;
    Real cpus;  // As Slurm counts them.
    Count memory_limit_bytes;
    std::vector<GpuUsage> gpus;
    std::vector<const NodeUsage*> parts;  // Oldest first. An agent that was restarted leaves more than one.

    // Slurm's number for it, else its place among the job's.
    [[nodiscard]] std::string gpu_name(std::size_t gpu) const;
    // How much of the job's energy on its board is that GPU's.
    [[nodiscard]] double part_of_board(std::size_t gpu) const;
};

// In the order of their names. Two components on one node hold it twice.
std::vector<HeldNode> held_nodes(std::vector<const NodeUsage*> parts, const JobRecord& job);

const Series* find_series(const std::vector<Series>& all, Metric metric, std::string_view device = {});

// "estimated", "partly estimated", or empty.
std::string_view estimate_remark(const EnergyFigures& energy);

}  // namespace sjoule
