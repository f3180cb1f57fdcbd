#pragma once

#include <chrono>
#include <cmath>
#include <compare>
#include <cstdint>
#include <optional>
#include <utility>

namespace sjoule {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
// Measurements use the node's monotonic clock, so that setting the date cannot stretch them.
using MonoTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using WallTime = std::chrono::time_point<std::chrono::system_clock, std::chrono::milliseconds>;

constexpr double to_seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

constexpr WallTime from_unix_seconds(std::int64_t seconds) { return WallTime{std::chrono::seconds{seconds}}; }

constexpr std::int64_t to_unix_seconds(WallTime time) {
    return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

constexpr std::int64_t bytes_per_mib = std::int64_t{1024} * 1024;
constexpr std::int64_t microjoules_per_joule = 1'000'000;

struct Microjoules {
    std::int64_t value = 0;

    auto operator<=>(const Microjoules&) const = default;
    constexpr Microjoules& operator+=(Microjoules other) {
        value += other.value;
        return *this;
    }
    friend constexpr Microjoules operator+(Microjoules a, Microjoules b) { return {a.value + b.value}; }
    friend constexpr Microjoules operator-(Microjoules a, Microjoules b) { return {a.value - b.value}; }
};

constexpr Microjoules joules(std::int64_t count) { return {count * microjoules_per_joule}; }

constexpr double to_joules(Microjoules energy) { return static_cast<double>(energy.value) / microjoules_per_joule; }

// Nothing finer is published, since fine RAPL readings leak what a processor computes.
constexpr std::int64_t whole_joules(Microjoules energy) {
    return (energy.value + microjoules_per_joule / 2) / microjoules_per_joule;
}

inline Microjoules energy_at(double watts, Duration duration) {
    return {std::llround(watts * static_cast<double>(duration.count()))};
}

inline double rounded(double value, int decimals) {
    const double scale = std::pow(10.0, decimals);
    return std::round(value * scale) / scale;
}

inline std::optional<double> rounded(std::optional<double> value, int decimals) {
    return value ? std::optional{rounded(*value, decimals)} : std::nullopt;
}

// A total stays unknown until its first known term.
template <class T>
void add_known(std::optional<T>& total, const std::optional<T>& term) {
    if (term) total = total ? *total + *term : *term;
}

template <class T>
void raise_to(std::optional<T>& highest, const std::optional<T>& candidate) {
    if (candidate && (!highest || *highest < *candidate)) highest = candidate;
}

template <class T>
void lower_to(std::optional<T>& lowest, const std::optional<T>& candidate) {
    if (candidate && (!lowest || *candidate < *lowest)) lowest = candidate;
}

}  // namespace sjoule
