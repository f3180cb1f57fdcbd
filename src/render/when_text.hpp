#pragma once

#include "model/time_zone.hpp"
#include "planner/start_advice.hpp"
#include "render/table.hpp"
#include "render/text_page.hpp"

namespace sjoule {

// One row.
Table start_table(const StartAdvice& advice);
std::string render_start(const StartAdvice& advice, const TimeZone& zone, TextStyle style);
// For sbatch --begin.
std::string begin_value(const StartAdvice& advice, const TimeZone& zone);

}  // namespace sjoule
