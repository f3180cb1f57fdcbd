#pragma once

#include <string>
#include <vector>

#include "core/model/intensity.hpp"
#include "core/model/job.hpp"
#include "core/model/result.hpp"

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

// The answer of `sjoule when`.
struct StartAdvice {
    GridIntensity grid;
    WallTime now;
    WallTime latest;  // Of the starts that were tried.
    std::chrono::seconds run{};
    CleanestStart best;
    Real now_intensity;
    std::vector<std::string> notes{};
};

// Sets the best start and the intensity now, brings `latest` within the forecast, and notes what was not tried.
Result<> choose_start(StartAdvice& advice);

}  // namespace sjoule
