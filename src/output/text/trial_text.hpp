#pragma once

#include "jobs/totals/usage.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

std::string render_trial(const UsageReport& report, TextStyle style);
// It has one row.
Table trial_table(const TrialReport& trial);

}  // namespace sjoule
