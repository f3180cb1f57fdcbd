#pragma once

#include "site/plan/inventory.hpp"

namespace sjoule {

// The size, the time and the pool of each node that the jobs name. The pools have only `shares_nodes` set.
Inventory named_nodes_of(const SiteRecords& records, const ClusterFacts& cluster);

}  // namespace sjoule
