#pragma once

#include "store/database/running_cache.hpp"

namespace sjoule {

struct StoredAttempts;

// Of all attempts under a running job's key. One cache serves one store and one set of settings.
using RunningSummaries = RunningCache<std::vector<JobSummary>>;

using SummariseAttempts = std::function<void(JobKey, const StoredAttempts&, const VisitSummary&)>;

// Visits the summaries that the store lacks, of at least the jobs that are wanted. `summarise` takes a node that was
// last heard before `cutoff` to be silent. The cache may be null.
void scan_unsummarised(const StoreReader& store, const SummaryScan& wanted, RunningSummaries* cache, WallTime cutoff,
                       const SummariseAttempts& summarise, const VisitSummary& visit);

}  // namespace sjoule
