#pragma once

#include "model/time_zone.hpp"
#include "planner/cleanest_start.hpp"
#include "render/table.hpp"
#include "render/text_page.hpp"

namespace sjoule {

struct StartAdvice {
    GridIntensity grid;
    WallTime now;
    WallTime latest;  // Of the starts that were tried.
    std::chrono::seconds run{};
    CleanestStart best;
    Real now_intensity;
    std::vector<std::string> notes{};
};

// One row.
Table start_table(const StartAdvice& advice);
std::string render_start(const StartAdvice& advice, const TimeZone& zone, TextStyle style);
// For sbatch --begin.
std::string begin_value(const StartAdvice& advice, const TimeZone& zone);

}  // namespace sjoule
