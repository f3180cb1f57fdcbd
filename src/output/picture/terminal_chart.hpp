#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// Each column shows the highest value of its time, so no peak is lost.
std::string render_terminal_chart(const JobGraph& graph, TextStyle style, std::size_t columns,
                                  const TimeZone& zone = {});

}  // namespace sjoule
