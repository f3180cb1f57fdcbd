#pragma once

#include "jobs/merge/merge_shares.hpp"

namespace sjoule {

// Sets the phases and the work of a job whose times and energy are there already. `unnamed_nodes` sent no readings.
void merge_phases(const std::vector<NodeShare>& shares, int unnamed_nodes, const MergeContext& context, Job& job);

}  // namespace sjoule
