#include "carbon/planner/forecast_error.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace sjoule {
namespace {

constexpr auto between_issues = 30min;
constexpr auto forecast_reach = 48h;
constexpr double memory_seconds = 6 * 3600;

// The standard's distributions differ between libraries, and a seed must give one result everywhere.
double normal(std::mt19937_64& random) {
    const auto uniform = [&] { return (static_cast<double>(random() >> 11U) + 0.5) * 0x1p-53; };
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace

NoisyForecaster::NoisyForecaster(const IntensitySeries& truth, double error, std::uint64_t seed)
    : truth_{truth}, deviation_{error * std::sqrt(std::numbers::pi / 2)} {
    std::mt19937_64 random{seed};
    double noise = normal(random);
    for (const IntensitySlot& slot : truth.slots()) {
        noise_.push_back(noise);
        const double kept = std::exp(-to_seconds(slot.to - slot.from) / memory_seconds);
        noise = noise * kept + normal(random) * std::sqrt(1 - kept * kept);
    }
}

const IntensitySeries& NoisyForecaster::at(WallTime now) {
    const WallTime issued = now - now.time_since_epoch() % between_issues;
    if (std::exchange(issued_, issued) == issued) return forecast_;
    IntensitySlots slots;
    for (const IntensitySlot& slot : truth_.during(issued, issued + forecast_reach)) {
        const double days_ahead = to_seconds(std::max(slot.from - issued, 0ms)) / 86400;
        const double noise = noise_[static_cast<std::size_t>(&slot - truth_.slots().data())];
        const double factor = std::max(1 + noise * deviation_ * (1 + days_ahead) / 2, 0.0);
        slots.push_back({slot.from, std::min(slot.to, issued + forecast_reach), slot.intensity * factor, true});
    }
    forecast_ = IntensitySeries{std::move(slots)};
    return forecast_;
}

}  // namespace sjoule
