#include "api/server/portal.hpp"
#include "jobs/merge/answers.hpp"
#include "output/html/job_page.hpp"
#include "output/picture/picture.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_running_shown = 20;

}  // namespace

HttpResult<HttpReply> view_jobs(const RequestContext& request) {
    const Visit& visit = request.visit;
    const Viewer& viewer = request.viewer;
    QueryService& queries = request.hub.queries;
    auto query = query_in(visit, {"user", "account", "state", "job", "name", "tag", "sort"});
    const auto page = query.and_then([&](const HistoryQuery&) { return page_number(visit); });
    if (!page) return tl::unexpected{page.error()};
    if (visit.sees_others && !visit.arguments.contains("user")) query->filter.users = {viewer.login};
    query->most_jobs = *page * jobs_on_a_page;
    query->fold_arrays = query->filter.ids.empty();
    JobsView view{{}, *page, {}, {}};
    // A member of the committee may add up everyone's jobs, but this page is of those that it lists.
    Viewer lister = viewer;
    lister.reader = false;
    const auto found = queries.scan([&](const JobSource& source, const StoreReader&) {
        view.list = list_jobs(source, *query, lister);
        view.total = total_usage(source, *query, lister).total;
        view.site = source.site().settings.site;
    });
    if (!found) return tl::unexpected{found.error()};
    const bool own = !visit.sees_others || query->filter.users == std::vector{viewer.login};
    if (own && *page == 1) view.running = queries.loads({{}, 0, most_running_shown}, viewer).value_or(PageOfLoads{});
    return page_reply(jobs_page(visit, view));
}

HttpResult<HttpReply> view_job(const RequestContext& request) {
    const Visit& visit = request.visit;
    const Viewer& viewer = request.viewer;
    QueryService& queries = request.hub.queries;
    const std::string_view name = request.parameter;
    const std::size_t dot = std::min(name.find('.'), name.size());
    const std::string_view form = name.substr(dot);
    Arguments attempt;
    if (visit.arguments.contains("attempt")) attempt["attempt"] = visit.argument("attempt");
    const auto job = parse_job_route(name.substr(0, dot), attempt);
    if (!job) return http_error(bad_request, job.error().message);
    if (!form.empty() && form != ".html" && form != ".svg")
        return http_error(not_found, "a job can be had as .html and .svg.");
    return queries.graph(*job, viewer).map([&](const JobGraph& graph) {
        if (form.empty()) {
            const auto now = graph.job.end
                                 ? PageOfLoads{}
                                 : queries.loads({job->id, 0, most_running_shown}, viewer).value_or(PageOfLoads{});
            const auto is_it = [&](const JobLoad& load) { return load.job.id == graph.job.id; };
            const auto load = std::ranges::find_if(now.jobs, is_it);
            return page_reply(job_page(visit, graph, load != now.jobs.end() ? &*load : nullptr));
        }
        HttpReply file = form == ".html" ? page_reply(render_job_html(graph, visit.zone))
                                         : HttpReply{ok, render_svg(draw_graph(graph, visit.zone)), "image/svg+xml"};
        file.headers["Content-Disposition"] =
            "attachment; filename=\"sjoule-" + to_string(job->id) + std::string{form} + '"';
        return file;
    });
}

}  // namespace sjoule
