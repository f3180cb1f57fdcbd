#pragma once

#include "carbon/sources/services.hpp"

namespace sjoule {

struct CachedForecast {
    IntensitySlots slots;
    std::string caveat{};  // If it is an old one, why.
};

// The service's forecast, asked for at most once in carbon.refresh, and less and less often while it fails.
// What it needs to remember is kept in `folder`; if that cannot be written, the service is simply asked.
Result<CachedForecast> cached_forecast(const CarbonSettings& carbon, const std::string& folder, WallTime now);

}  // namespace sjoule
