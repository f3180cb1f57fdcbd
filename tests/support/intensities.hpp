#pragma once

#include "core/model/intensity.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule::test {

inline WallTime utc(std::string_view text) { return parse_timestamp(text).value(); }

constexpr WallTime midnight = from_unix_seconds(1'769'817'600);  // 2026-01-31

// From midnight. A value below 0 is a gap.
inline IntensitySlots hourly(const std::vector<double>& values, bool is_forecast = false) {
    IntensitySlots slots;
    WallTime from = midnight;
    for (const double value : values) {
        if (value >= 0) slots.push_back({from, from + 1h, value, is_forecast});
        from += 1h;
    }
    return slots;
}

}  // namespace sjoule::test
