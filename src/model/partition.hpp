#pragma once

#include <map>
#include <string>

#include "model/job.hpp"

namespace sjoule {

// What a partition's nodes have, from the site's settings, from sinfo, or as far as its jobs show. Empty is unknown.
struct PartitionShape {
    Count cpus_per_node;  // At least this many, on any of its nodes.
    Count gpus_per_node;  // The same. Above 0, it is a partition for GPU jobs.
    Count memory_bytes_per_node;
    Count time_limit_seconds;

    bool operator==(const PartitionShape&) const = default;
};

using Partitions = std::map<std::string, PartitionShape, std::less<>>;

}  // namespace sjoule
