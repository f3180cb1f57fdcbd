#pragma once

#include "jobs/timeline/timeline.hpp"

namespace sjoule {

// The cluster's power by jobs, idle and system, from its books in order of time.
Timeline timeline_of(const std::vector<LedgerSpan>& books);

}  // namespace sjoule
