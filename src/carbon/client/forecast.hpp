#pragma once

#include "carbon/planner/cleanest_start.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// Sets `advice.grid` from a file, the hub or a service. `is_sites` is false if the user named the file.
Result<> find_forecast(StartAdvice& advice, const CarbonSettings& carbon, const Settings& settings, bool is_sites);

}  // namespace sjoule
