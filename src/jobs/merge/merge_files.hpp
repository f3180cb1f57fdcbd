#pragma once

#include "core/model/job.hpp"
#include "core/model/usage.hpp"

namespace sjoule {

// Sets the file operations and the traffic of a job and of its nodes, which must be listed already.
void merge_files(const std::vector<const NodeUsage*>& parts, Job& job);

}  // namespace sjoule
