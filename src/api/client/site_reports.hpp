#pragma once

#include "api/client/accounting.hpp"
#include "api/http/site_route.hpp"
#include "site/report/site_report.hpp"

namespace sjoule {

// One cluster's report: from a dump if one is named, else from the hub if one is set, else from sacct.
Result<SiteReport> get_site_report(const DumpChoice& dump, SiteQuery query, const Settings& settings);

}  // namespace sjoule
