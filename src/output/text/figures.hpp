#pragma once

#include <string>

#include "jobs/totals/period.hpp"

// The figures of many jobs as people read them. What is unknown comes out empty.
namespace sjoule {

// "0.0028", "4.82", "12,346": never 0 unless it is.
std::string format_amount(Real amount);
// "0.42", "1,235"
std::string format_money(Real amount);
std::string format_energy(Real joules);
// With "~" before an estimate, and "*" before Slurm's figure.
std::string format_marked_energy(Real joules, std::optional<Quality> quality);
// Never 0% or 100% unless it is so, to a millionth.
std::string format_percent(Real ratio);
std::string format_elapsed(Real seconds);

// In seconds east of UTC.
std::int32_t offset_of(const TimeZone& zone, WallTime time);
// "2026-01-31 14:00"
std::string format_local_time(WallTime time, const TimeZone& zone);
// "UTC", "UTC+05:30", "UTC+01:00/+02:00"
std::string format_offsets(const TimeZone& zone);
// "2026-01-31 14:00 UTC+01:00"
std::string format_zoned_time(WallTime time, const TimeZone& zone);
// "2026-01-01 to 2026-01-31 (UTC)" for whole days, with the last one included; otherwise with times.
std::string format_period(const ReportPeriod& covers);

}  // namespace sjoule
