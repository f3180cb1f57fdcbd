#pragma once

#include <optional>

// Where a GPU's power overrules its utilisation.
namespace sjoule {

// One waiting kernel reads as fully used, and draws no power. False if either figure is unknown.
constexpr bool draws_idle_power(std::optional<double> watts, std::optional<double> idle_watts) {
    constexpr double most_watts_over_idle = 1.1;
    return watts && idle_watts && *watts <= *idle_watts * most_watts_over_idle;
}

// Above this it is working. Utilisation is a glimpse, which can fall between two kernels or stick. Energy misses
// nothing.
constexpr double working_watts(double idle_watts, double limit_watts) {
    return idle_watts + 0.2 * (limit_watts - idle_watts);
}

}  // namespace sjoule
