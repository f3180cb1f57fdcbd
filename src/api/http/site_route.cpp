#include "api/http/site_route.hpp"

#include <fmt/core.h>

#include "api/http/history_routes.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

template <class Number>
Result<> take_site_number(std::map<std::string, std::string>& arguments, const std::string& name, Number least,
                          Number most, std::optional<Number>& into) {
    const auto given = arguments.extract(name);
    if (!given) return {};
    into = parse_integer<Number>(given.mapped());
    if (into >= least && into <= most) return {};
    return fail(fmt::format("{} must be a number from {} to {}.", name, least, most));
}

}  // namespace

HttpRequest site_request(const SiteQuery& query) {
    HistoryQuery common;
    common.zone = query.zone;
    common.price_per_kwh = query.price_per_kwh;
    // The zone is sent only for the period, and the report also needs it for the year before.
    common.filter.period = {query.period.since.value_or(WallTime{}) - std::chrono::days{367}, query.period.until};
    HttpRequest request = history_route(site_route, common);
    for (const char* name : {"since", "by", "sort"}) request.query.erase(name);
    if (query.period.since) request.query["since"] = format_timestamp(*query.period.since);
    if (query.pue) request.query["pue"] = fmt::format("{}", *query.pue);
    if (query.intensity) request.query["intensity"] = fmt::format("{}", *query.intensity);
    if (query.nodes) request.query["nodes"] = std::to_string(*query.nodes);
    return request;
}

Result<SiteQuery> parse_site_query(std::map<std::string, std::string> arguments) {
    SiteQuery query;
    return take_site_number(arguments, "pue", 1.0, 5.0, query.pue)
        .and_then([&] { return take_site_number(arguments, "intensity", 0.0, 5000.0, query.intensity); })
        .and_then([&] { return take_site_number<std::int64_t>(arguments, "nodes", 1, 1'000'000, query.nodes); })
        .and_then([&] { return parse_history_query(arguments); })
        .and_then([&](const HistoryQuery& common) -> Result<SiteQuery> {
            JobFilter only_period;
            only_period.period = common.filter.period;
            if (common.filter != only_period) return fail("the site's report is of all jobs. Leave out the filters.");
            query.period = common.filter.period;
            query.zone = common.zone;
            query.price_per_kwh = common.price_per_kwh;
            return query;
        });
}

}  // namespace sjoule
