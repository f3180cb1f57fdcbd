#pragma once

#include "core/model/intensity.hpp"

namespace sjoule {

struct CleanestStart {
    WallTime start;
    double intensity = 0;
};

// The start from `earliest` to `latest` with the least mean intensity over the run, and the earliest of equals.
// Empty if the series covers the whole run from none of them.
std::optional<CleanestStart> cleanest_start(const IntensitySeries& series, WallTime earliest, WallTime latest,
                                            std::chrono::milliseconds run);

// Whether it is lower by more than rounding.
constexpr bool is_cleaner(double intensity, double than) { return intensity < than - 1e-7; }

}  // namespace sjoule
