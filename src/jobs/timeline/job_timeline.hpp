#pragma once

#include <functional>

#include "jobs/timeline/held_node.hpp"
#include "jobs/timeline/timeline.hpp"

namespace sjoule {

using ReadSeries = std::function<std::vector<Series>(const HeldNode&)>;

// It reads one node's series at a time, so a job of any size fits in memory.
Timeline timeline_of(const Job& job, const std::vector<HeldNode>& nodes, const ReadSeries& read,
                     double gpu_threshold_watts);

}  // namespace sjoule
