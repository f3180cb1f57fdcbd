#pragma once

#include "jobs/totals/period.hpp"

namespace sjoule {

// "all", "this-month", "last-month", "this-year", "last-year", a year such as "2026", a month such as "2026-01", or a
// duration up to now such as "30d". The calendar is the zone's. A period that lasts until now has no end.
std::optional<Period> named_period(const std::string& name, const TimeZone& zone, WallTime now);

}  // namespace sjoule
