#pragma once

#include "jobs/merge/merge_shares.hpp"

namespace sjoule {

// Sets what slowing did to a job, and adds the notes on why it was not slowed. Its times must be there already.
// `unnamed_nodes` are those that sent nothing and have no share.
void merge_saving(const std::vector<NodeShare>& shares, int unnamed_nodes, Job& job);

}  // namespace sjoule
