#pragma once

#include "jobs/merge/attempts.hpp"
#include "settings/settings.hpp"
#include "store/database/store.hpp"

namespace sjoule {

using ReadSeriesOfPart = std::function<std::vector<Series>(const NodeUsage&)>;

// The carbon of the job that those attempts make up. Its power is taken by quarter hours, and reading by reading where
// the intensity is finer than that, if there is a `series_of`.
CarbonFigures stored_carbon(const StoreReader& store, const std::vector<const Attempt*>& attempts, const JobRecord& job,
                            const Settings& settings, const ReadSeriesOfPart& series_of);

}  // namespace sjoule
