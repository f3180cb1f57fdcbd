#pragma once

#include "jobs/totals/array_summary.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// Indented lines with its states, spreads, outliers and failures.
void describe_array(TextPage& page, const ArraySummary& array);

}  // namespace sjoule
