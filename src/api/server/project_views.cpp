#include "api/server/active_budgets.hpp"
#include "api/server/portal.hpp"
#include "core/system/clock.hpp"
#include "jobs/merge/answers.hpp"
#include "output/html/project_html.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

HttpResult<HttpReply> view_projects(const RequestContext& request) {
    const Visit& visit = request.visit;
    const auto query = query_in(visit, {});
    if (!query) return form_reply(visit, "Projects", filter_form(visit, period_field(visit)), query.error());
    UsageReport usage;
    return request.hub.queries
        .scan([&](const JobSource& source, const StoreReader&) { usage = total_usage(source, *query, request.viewer); })
        .map([&] { return page_reply(projects_page(visit, usage)); });
}

HttpResult<HttpReply> view_project(const RequestContext& request) {
    const Visit& visit = request.visit;
    auto query = query_in(visit, {}, {"print"});
    if (visit.argument("print", "1") != "1")
        query = http_error(bad_request, "the argument print must be 1, or be left out.");
    if (!query) {
        return form_reply(visit, "Project " + clipped(request.parameter, 80), filter_form(visit, period_field(visit)),
                          query.error());
    }
    query->filter.accounts = {std::string{request.parameter}};
    query->all_users = true;
    ProjectReports reports;
    const auto found = request.hub.queries.scan([&](const JobSource& source, const StoreReader&) {
        reports = report_on_projects(source, *query, request.viewer);
        reports.budgets = request.hub.queries.budgets().count(source, query->filter, request.viewer, wall_now());
    });
    if (!found) return tl::unexpected{found.error()};
    reports.made = wall_now();
    return page_reply(visit.arguments.contains("print") ? render_project_html(reports) : project_page(visit, reports));
}

}  // namespace sjoule
