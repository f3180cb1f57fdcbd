#pragma once

#include <string>
#include <vector>

#include "carbon/planner/cleanest_start.hpp"
#include "core/model/job.hpp"
#include "core/model/result.hpp"

namespace sjoule {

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
