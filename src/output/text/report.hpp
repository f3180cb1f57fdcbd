#pragma once

#include "core/model/time_zone.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

std::string render_report(const Job& job, TextStyle style, const TimeZone& zone = {});

}  // namespace sjoule
