#pragma once

#include "history/job_filter.hpp"
#include "model/result.hpp"
#include "model/time_zone.hpp"

namespace sjoule {

// --since and --until: each a time in UTC with a Z, a local time, date or month, or a duration before now.
Result<Period> parse_period(const std::string& since, const std::string& until, const TimeZone& zone, WallTime now);

}  // namespace sjoule
