#pragma once

#include <map>
#include <string>

#include "core/model/job.hpp"

namespace sjoule {

// What a partition's nodes have, from the site's settings, from sinfo, or as far as its jobs show. Empty is unknown.
struct PartitionShape {
    Count cpus_per_node;  // At least this many, on any of its nodes.
    Count gpus_per_node;  // The same. Above 0, it is a partition for GPU jobs.
    Count memory_bytes_per_node;
    Count time_limit_seconds;
    // Only the settings give these two, for dumps. sinfo gives them node by node.
    Count threads_per_core{};
    Count shards_per_gpu{};
    bool has_nodes_off = false;  // Only sinfo gives this. It shows that the site uses Slurm's power saving.

    bool operator==(const PartitionShape&) const = default;
};

// What a partition's working nodes have together. Slurm starts a node that it has powered down when a job needs it, so
// such a node works too.
struct PartitionSize {
    std::int64_t nodes = 0;
    std::int64_t cpus = 0;
    std::int64_t gpus = 0;
    std::int64_t memory_bytes = 0;
    std::int64_t busy_cpus = 0;  // Also with jobs of other partitions.
    bool whole_nodes = false;
    int nodes_off = 0;  // Those of `nodes` that are powered down or powering down, and that no job has been given.
};

using PartitionSizes = std::map<std::string, PartitionSize, std::less<>>;

using Partitions = std::map<std::string, PartitionShape, std::less<>>;

}  // namespace sjoule
