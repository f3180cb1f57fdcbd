#pragma once

#include <algorithm>

// How a simulated GPU or socket answers to its settings. A "clock" here is a share of the highest.
namespace sjoule::simulated {

constexpr double idle_watts = 50;

// The power above idle goes with the clock and the square of the voltage. The voltage follows the clock, down to a
// floor.
inline double watts_at(double clock, double full_speed_watts) {
    constexpr double lowest_voltage = 0.75;
    if (clock >= 1 || full_speed_watts <= idle_watts) return full_speed_watts;
    const double voltage = std::max(clock, lowest_voltage);
    return idle_watts + (full_speed_watts - idle_watts) * clock * voltage * voltage;
}

// The highest clock under the ceiling at which the device keeps its power limit.
inline double clock_within(double ceiling, double limit_watts, double full_speed_watts) {
    if (watts_at(ceiling, full_speed_watts) <= limit_watts) return ceiling;
    double low = std::min(0.1, ceiling);
    double high = ceiling;
    for (int halvings = 0; halvings < 30; ++halvings) {
        const double middle = (low + high) / 2;
        (watts_at(middle, full_speed_watts) <= limit_watts ? low : high) = middle;
    }
    return low;
}

}  // namespace sjoule::simulated
