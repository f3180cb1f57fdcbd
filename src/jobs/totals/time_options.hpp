#pragma once

#include "core/model/result.hpp"
#include "core/model/time_zone.hpp"
#include "jobs/totals/job_filter.hpp"

namespace sjoule {

// --since and --until: each a time in UTC with a Z, a local time, date or month, or a duration before now.
Result<Period> parse_period(const std::string& since, const std::string& until, const TimeZone& zone, WallTime now);

// One such time, or a duration. An error names the option.
Result<WallTime> moment_option(std::string_view option, const std::string& text, const TimeZone& zone, WallTime now);
Result<std::chrono::seconds> duration_option(std::string_view option, const std::string& text,
                                             std::chrono::seconds least);

}  // namespace sjoule
