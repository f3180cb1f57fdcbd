#pragma once

#include "output/text/text_page.hpp"
#include "site/report/site_report.hpp"

namespace sjoule {

std::string render_site(const SiteReport& report, const TimeZone& zone, TextStyle style);

}  // namespace sjoule
