#pragma once

#include "api/http/http.hpp"
#include "jobs/totals/period.hpp"

namespace sjoule {

constexpr std::string_view site_route = "/api/v1/site";

// What the caller of `sjoule site` may choose, for a hub and for a dump alike.
struct SiteQuery {
    Period period;
    TimeZone zone;
    Real price_per_kwh{};
    Real pue{};
    Real intensity{};  // One for all times, in g/kWh.
    Count nodes{};
};

HttpRequest site_request(const SiteQuery& query);
Result<SiteQuery> parse_site_query(std::map<std::string, std::string> arguments);

}  // namespace sjoule
