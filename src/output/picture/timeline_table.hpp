#pragma once

#include "jobs/timeline/timeline.hpp"
#include "output/text/table.hpp"

namespace sjoule {

// A row for each slice of each trace.
Table timeline_table(const Timeline& timeline);

}  // namespace sjoule
