#pragma once

#include "jobs/totals/usage.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// A row for each group, and none for the total.
Table usage_table(const UsageReport& report);
std::string render_usage(const UsageReport& report, TextStyle style);

}  // namespace sjoule
