#pragma once

#include "carbon/planner/start_advice.hpp"
#include "core/model/time_zone.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// One row.
Table start_table(const StartAdvice& advice);
std::string render_start(const StartAdvice& advice, const TimeZone& zone, TextStyle style);
// For sbatch --begin.
std::string begin_value(const StartAdvice& advice, const TimeZone& zone);

}  // namespace sjoule
