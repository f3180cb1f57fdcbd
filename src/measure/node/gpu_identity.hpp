#pragma once

#include <optional>
#include <set>
#include <vector>

#include "core/model/result.hpp"

// Decides which GPUs each job on a node has. docs/meters.md explains the rules.
namespace sjoule {

using GpuSet = std::set<std::size_t>;  // Positions among the hardware's GPUs.

struct GpuEvidence {
    std::vector<int> numbers;  // Slurm's.
    Result<GpuSet> by_number;  // What those stand for, as far as Slurm's files tell.
    bool by_uuid = false;      // Slurm itself named them, so nothing else counts.
    // All that the kernel does not deny to the job. That includes any GPU that Slurm does not know of.
    std::optional<GpuSet> permitted{};
    GpuSet used{};  // By its processes, at any time so far.
    GpuSet held{};  // By the last decision.
};

// For each job, its GPUs or why they cannot be told.
std::vector<Result<GpuSet>> identify_gpus(const std::vector<GpuEvidence>& jobs);

}  // namespace sjoule
