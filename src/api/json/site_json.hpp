#pragma once

#include "site/report/site_report.hpp"

namespace sjoule {

// Scripts and the command line read the same object.
std::string render_json(const SiteReport& report);
Result<SiteReport> parse_site_json(std::string_view text);

}  // namespace sjoule
