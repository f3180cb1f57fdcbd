#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/units.hpp"

// The grid's carbon intensity over time. An intensity is always grams of CO2e a kWh.
namespace sjoule {

constexpr double joules_per_kwh = 3.6e6;

// A value holds for its whole slot.
struct IntensitySlot {
    WallTime from;
    WallTime to;
    double intensity = 0;
    bool is_forecast = false;

    bool operator==(const IntensitySlot&) const = default;
};

using IntensitySlots = std::vector<IntensitySlot>;

class IntensitySeries {
public:
    struct Stretch {
        double known_share = 0;  // Of its time.
        double mean = 0;         // Over that share.
        bool has_forecast = false;
    };

    IntensitySeries() = default;
    // They are in order and do not overlap. There may be gaps.
    explicit IntensitySeries(IntensitySlots slots);

    [[nodiscard]] const IntensitySlots& slots() const { return slots_; }
    [[nodiscard]] bool empty() const { return slots_.empty(); }
    // Those that reach into the period, uncut.
    [[nodiscard]] std::span<const IntensitySlot> during(WallTime from, WallTime to) const;
    // An instant has the value of its slot.
    [[nodiscard]] Stretch over(WallTime from, WallTime to) const;
    // Empty unless all of the period is known.
    [[nodiscard]] std::optional<double> mean(WallTime from, WallTime to) const;
    // Where the first gap from then on begins, which may be at once.
    [[nodiscard]] WallTime known_until(WallTime from) const;

private:
    struct Sums {
        double weighted_ms = 0;
        std::int64_t ms = 0;
        std::int64_t forecasts = 0;
    };

    IntensitySlots slots_;
    std::vector<Sums> before_;  // Each slot, and the end.
};

// `newer` takes the place of `older`, but a forecast never that of an actual value.
IntensitySlots overlaid(const IntensitySlots& older, const IntensitySlots& newer);

// Gaps of up to six hours take the higher of their neighbours, so that nothing is drawn to them.
IntensitySlots with_short_gaps_filled(const IntensitySlots& slots);

// Intensities, and whose they are: "NESO".
struct GridIntensity {
    std::string source;
    IntensitySeries series;
};

}  // namespace sjoule
