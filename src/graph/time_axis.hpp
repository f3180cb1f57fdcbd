#pragma once

#include <string>
#include <vector>

#include "model/time_zone.hpp"
#include "model/units.hpp"

namespace sjoule {

struct TimeTick {
    double seconds = 0;
    std::string label;
};

// Round times since the start, from 0.
std::vector<TimeTick> time_ticks(double seconds, int most);

std::int32_t offset_of(const TimeZone& zone, WallTime time);
// "2026-01-31 14:00 UTC+01:00"
std::string format_start(WallTime start, const TimeZone& zone);

}  // namespace sjoule
