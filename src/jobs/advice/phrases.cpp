#include "jobs/advice/phrases.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/model/decimal.hpp"
#include "core/model/quantities.hpp"

namespace sjoule::rules {

std::string amount(double value) {
    if (value >= 9.95) return format_count(std::llround(value));
    return value < 0.01 ? "under 0.01" : with_digits(value, 2);
}

std::string unit_hours(double unit_seconds, std::string_view unit) {
    const std::string hours = amount(unit_seconds / seconds_per_hour);
    return fmt::format("{} {}-hour{}", hours, unit, hours == "1" ? "" : "s");
}

std::string percent(double ratio) {
    return ratio > 0 && ratio < 0.01 ? "under 1%" : with_decimals(ratio * 100, 0) + '%';
}

std::string rough_duration(double seconds) {
    if (seconds < 1) return "under 1 s";
    if (seconds < 120) return amount(seconds) + " s";
    if (seconds < 2 * seconds_per_hour && seconds != seconds_per_hour) return amount(seconds / 60) + " min";
    return amount(seconds / seconds_per_hour) + " h";
}

std::string energy_amount(double joules) { return energy_unit(joules)(std::round(joules)); }

std::string sampling_caveat(bool is_sampled) {
    return is_sampled ? "Slurm's samples can miss a brief peak, so try a smaller request on one job first." : "";
}

}  // namespace sjoule::rules
