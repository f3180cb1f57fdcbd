#pragma once

#include "output/text/html.hpp"
#include "site/report/site_report.hpp"

namespace sjoule {

// One file that needs no other, laid out for paper.
std::string render_site_html(const SiteReport& report, const TimeZone& zone);

// What follows the heading. The portal shows it too.
Html site_sections(const SiteReport& report, const TimeZone& zone);

}  // namespace sjoule
