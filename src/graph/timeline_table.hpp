#pragma once

#include "render/table.hpp"
#include "timeline/timeline.hpp"

namespace sjoule {

// A row for each slice of each trace.
Table timeline_table(const Timeline& timeline);

}  // namespace sjoule
