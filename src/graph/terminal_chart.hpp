#pragma once

#include "model/time_zone.hpp"
#include "render/text_page.hpp"
#include "timeline/timeline.hpp"

namespace sjoule {

// Each column shows the highest value of its time, so no peak is lost.
std::string render_terminal_chart(const JobGraph& graph, TextStyle style, std::size_t columns,
                                  const TimeZone& zone = {});

}  // namespace sjoule
