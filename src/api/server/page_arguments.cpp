#include "api/server/page_arguments.hpp"

#include "api/http/history_routes.hpp"
#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_pages = 2000;

}  // namespace

HttpResult<std::size_t> page_number(const Visit& visit) {
    const auto page = parse_integer<std::size_t>(visit.argument("page", "1"));
    if (page < 1 || page > most_pages) return http_error(bad_request, "page must be a number from 1 to 2000.");
    return *page;
}

HttpResult<HistoryQuery> query_in(const Visit& visit, std::initializer_list<const char*> filters) {
    Arguments arguments;
    for (const char* name : filters) {
        if (const std::string value{trim(visit.argument(name))}; !value.empty()) arguments[name] = value;
    }
    auto query = parse_history_query(arguments);
    if (!query)
        return http_error(bad_request, "a job is an id such as 123 or 123_4, and the order is time, energy or waste.");
    const std::string period = visit.argument("period", usual_period);
    const auto length = parse_duration(period);
    if (period != "all" && (!length || *length > std::chrono::years{50}))
        return http_error(bad_request, "the period must be a duration such as 30d, or all.");
    if (period != "all") query->filter.period.since = std::chrono::floor<std::chrono::minutes>(wall_now()) - *length;
    query->zone = visit.zone;
    return *query;
}

}  // namespace sjoule
