#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Numbers as they read inside a sentence of advice.
namespace sjoule::rules {

constexpr double bytes_per_gib = 0x1p30;
constexpr double seconds_per_hour = 3600;

constexpr double as_real(std::int64_t count) { return static_cast<double>(count); }

// "0.25", "3.5", "1,200"
std::string amount(double value);
// "76 core-hours", from core-seconds and "core".
std::string unit_hours(double unit_seconds, std::string_view unit);
// "38%", "under 1%"
std::string percent(double ratio);
// "20 s", "15 min", "4 h"
std::string rough_duration(double seconds);
std::string energy_amount(double joules);
// A sentence for a size of memory that rests on Slurm's samples. Empty for any other.
std::string sampling_caveat(bool is_sampled);

}  // namespace sjoule::rules
