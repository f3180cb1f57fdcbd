#pragma once

#include "core/model/intensity.hpp"

namespace sjoule {

// Forecasts of a known series that are wrong as real ones are: for hours on end in the same direction, and more so the
// further they look. One is issued each half hour, and reaches 48 hours.
class NoisyForecaster {
public:
    // `error` is the mean absolute error a day ahead, as a share of the value.
    NoisyForecaster(const IntensitySeries& truth, double error, std::uint64_t seed);

    // The last one issued by then. It lasts until the next call.
    const IntensitySeries& at(WallTime now);

private:
    const IntensitySeries& truth_;
    double deviation_;
    std::vector<double> noise_;  // For each slot, with a deviation of 1.
    std::optional<WallTime> issued_;
    IntensitySeries forecast_;
};

}  // namespace sjoule
