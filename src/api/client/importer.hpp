#pragma once

#include "api/client/accounting.hpp"
#include "jobs/totals/period.hpp"

namespace sjoule {

// The number of jobs with each outcome, such as "added" or "unchanged".
using ImportCounts = std::map<std::string, std::int64_t>;

// Sends the period's jobs from a dump, or from sacct, to the hub.
Result<ImportCounts> import_jobs(const DumpChoice& dump, const Period& period, const Settings& settings);

}  // namespace sjoule
