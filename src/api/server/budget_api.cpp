#include "api/http/history_routes.hpp"
#include "api/server/active_budgets.hpp"
#include "api/server/handlers.hpp"
#include "core/system/clock.hpp"

namespace sjoule {

HttpResult<HttpReply> get_budgets(const RequestContext& request) {
    auto query = parse_history_query(request.http.query);
    if (!query) return http_error(bad_request, query.error().message);
    const WallTime now = wall_now();
    if (query->filter.period == Period{}) query->filter.period.since = now;
    QueryService& queries = request.hub.queries;
    std::vector<BudgetStatus> budgets;
    return queries
        .scan([&](const JobSource& source, const StoreReader&) {
            budgets = queries.budgets().count(source, query->filter, request.viewer, now);
        })
        .map([&] { return as_json(budgets); });
}

HttpResult<HttpReply> get_latest_budgets(const RequestContext& request) {
    const auto query = parse_history_query(request.http.query);
    if (!query) return http_error(bad_request, query.error().message);
    return as_json(request.hub.queries.budgets().latest(query->filter, request.viewer));
}

}  // namespace sjoule
