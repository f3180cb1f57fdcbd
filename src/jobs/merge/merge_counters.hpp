#pragma once

#include "core/model/job.hpp"
#include "core/model/usage.hpp"

namespace sjoule {

// Sets the counters of a job and of its steps, whose other figures must be there already.
void merge_counters(const std::vector<const NodeUsage*>& parts, Job& job);

}  // namespace sjoule
