#pragma once

#include "history/array_summary.hpp"
#include "render/text_page.hpp"

namespace sjoule {

// Indented lines with its states, spreads, outliers and failures.
void describe_array(TextPage& page, const ArraySummary& array);

}  // namespace sjoule
