#include "api/http/history_routes.hpp"
#include "api/server/portal.hpp"
#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "jobs/merge/answers.hpp"
#include "jobs/timeline/cluster_timeline.hpp"
#include "output/html/job_page.hpp"
#include "output/html/project_html.hpp"
#include "output/picture/picture.hpp"

// Each of the portal's views gathers its figures as the API would, and has a page made of them.
namespace sjoule {
namespace {

constexpr std::size_t most_pages = 2000;
constexpr std::size_t most_running_shown = 20;
constexpr std::size_t most_wasters_shown = 10;

HttpReply html(std::string page) { return {ok, std::move(page), html_type}; }

Answered<std::size_t> page_number(const Visit& visit) {
    const auto page = parse_integer<std::size_t>(visit.argument("page", "1"));
    if (page < 1 || page > most_pages) return refused(bad_request, "page must be a number from 1 to 2000.");
    return *page;
}

Answered<HistoryQuery> query_in(const Visit& visit, std::initializer_list<const char*> filters) {
    Arguments arguments;
    for (const char* name : filters) {
        if (const std::string value{trim(visit.argument(name))}; !value.empty()) arguments[name] = value;
    }
    auto query = parse_history_query(arguments);
    if (!query)
        return refused(bad_request, "a job is an id such as 123 or 123_4, and the order is time, energy or waste.");
    const std::string period = visit.argument("period", usual_period);
    const auto length = parse_duration(period);
    if (period != "all" && (!length || *length > std::chrono::years{50}))
        return refused(bad_request, "the period must be a duration such as 30d, or all.");
    if (period != "all") query->filter.period.since = std::chrono::floor<std::chrono::minutes>(wall_now()) - *length;
    query->zone = visit.zone;
    return *query;
}

Answered<HttpReply> view_jobs(const Visit& visit, const Viewer& viewer, Lookup& lookup) {
    auto query = query_in(visit, {"user", "account", "state", "job", "sort"});
    const auto page = query.and_then([&](const HistoryQuery&) { return page_number(visit); });
    if (!page) return tl::unexpected{page.error()};
    if (visit.sees_others && !visit.arguments.contains("user")) query->filter.users = {viewer.login};
    query->most_jobs = *page * jobs_on_a_page;
    query->fold_arrays = query->filter.ids.empty();
    JobsView view{{}, *page, {}, {}};
    // A member of the committee may add up everyone's jobs, but this page is of those that it lists.
    Viewer lister = viewer;
    lister.reader = false;
    const auto found = lookup.scan([&](const JobSource& source, const StoreReader&) {
        view.list = list_jobs(source, *query, lister);
        view.total = total_usage(source, *query, lister).total;
        view.site = source.site().settings.site;
    });
    if (!found) return tl::unexpected{found.error()};
    const bool own = !visit.sees_others || query->filter.users == std::vector{viewer.login};
    if (own && *page == 1) view.running = lookup.loads({{}, 0, most_running_shown}, viewer).value_or(PageOfLoads{});
    return html(jobs_page(visit, view));
}

Answered<HttpReply> view_job(std::string_view name, const Visit& visit, const Viewer& viewer, Lookup& lookup) {
    const std::size_t dot = std::min(name.find('.'), name.size());
    const std::string_view form = name.substr(dot);
    Arguments attempt;
    if (visit.arguments.contains("attempt")) attempt["attempt"] = visit.argument("attempt");
    const auto request = parse_job_route(name.substr(0, dot), attempt);
    if (!request) return refused(bad_request, request.error().message);
    if (!form.empty() && form != ".html" && form != ".svg")
        return refused(not_found, "a job can be had as .html and .svg.");
    return lookup.graph(*request, viewer).map([&](const JobGraph& graph) {
        if (form.empty()) {
            const auto now = graph.job.job.end
                                 ? PageOfLoads{}
                                 : lookup.loads({request->id, 0, most_running_shown}, viewer).value_or(PageOfLoads{});
            const auto is_it = [&](const JobLoad& load) { return load.job.id == graph.job.job.id; };
            const auto load = std::find_if(now.jobs.begin(), now.jobs.end(), is_it);
            return html(job_page(visit, graph, load != now.jobs.end() ? &*load : nullptr));
        }
        HttpReply file = form == ".html" ? html(render_job_html(graph, visit.zone))
                                         : HttpReply{ok, render_svg(draw_graph(graph, visit.zone)), "image/svg+xml"};
        file.headers["Content-Disposition"] =
            "attachment; filename=\"sjoule-" + to_string(request->id) + std::string{form} + '"';
        return file;
    });
}

// Without an account, the list of them.
Answered<HttpReply> view_project(const Text& account, const Visit& visit, const Viewer& viewer, Lookup& lookup) {
    auto query = query_in(visit, {});
    if (!query) return tl::unexpected{query.error()};
    HttpReply reply;
    const auto make = [&](const JobSource& source, const StoreReader&) {
        if (!account) {
            reply = html(projects_page(visit, total_usage(source, *query, viewer)));
            return;
        }
        query->filter.accounts = {*account};
        query->all_users = true;
        ProjectReports reports = report_on_projects(source, *query, viewer);
        reports.made = wall_now();
        reply = html(visit.arguments.contains("print") ? render_project_html(reports) : project_page(visit, reports));
    };
    return lookup.scan(make).map([&] { return std::move(reply); });
}

Answered<HttpReply> view_cluster(const Visit& visit, const Viewer& viewer, Lookup& lookup) {
    if (!viewer.admin)
        return refused(forbidden, "the cluster's page shows everyone's jobs, so it is for root and hub.admins.");
    const WallTime now = wall_now();
    ClusterView view;
    const auto gather = [&](const JobSource& source, const StoreReader& store) {
        view.day = timeline_of(store.cluster_quarters(quarter_of(now - 24h), lookup.settled_until()));
        JobListing running{JobOrder::waste, most_wasters_shown, false};
        scan_running(source, [&](const JobSummary& job) {
            running.add(job);
            view.running.add(job);
        });
        view.wasting_now = std::move(running).finish();
        HistoryQuery today;
        today.filter.period.since = now - 24h;
        today.order = JobOrder::waste;
        today.most_jobs = most_wasters_shown;
        view.wasting_today = list_jobs(source, today, viewer);
    };
    return page_number(visit)
        .map([&](std::size_t page) { view.page = page; })
        .and_then([&] { return lookup.scan(gather); })
        .and_then([&] { return lookup.latest_ledgers(); })
        .and_then([&](std::vector<NodeLedger> lately) {
            view.lately = std::move(lately);
            return lookup.ledgers(now - 24h, now);
        })
        .map([&](std::vector<NodeLedger> ledgers) {
            view.ledgers = std::move(ledgers);
            return html(cluster_page(visit, view));
        });
}

Answered<HttpReply> view_policy(const Visit& visit, const Viewer& viewer, PolicyApi& policy) {
    HttpRequest question{"", {{"limit", "50"}}};
    if (visit.arguments.contains("after")) question.query["after"] = visit.argument("after");
    return policy.status(viewer).and_then([&](const PolicyStatus& status) {
        return policy.log(question, viewer).map([&](const PolicyLogPage& log) {
            return html(policy_page(visit, status, log));
        });
    });
}

}  // namespace

Answered<HttpReply> view_page(const Visit& visit, const Viewer& viewer, Lookup& lookup, PolicyApi& policy) {
    const std::string_view path = visit.path;
    const std::string_view rest = path.substr(path.find('/', 1) + 1);
    if (path == "/jobs") return view_jobs(visit, viewer, lookup);
    if (path.starts_with("/jobs/")) return view_job(rest, visit, viewer, lookup);
    if (path == "/projects") return view_project(std::nullopt, visit, viewer, lookup);
    if (path.starts_with("/projects/")) return view_project(std::string{rest}, visit, viewer, lookup);
    if (path == "/cluster") return view_cluster(visit, viewer, lookup);
    if (path == "/policy") return view_policy(visit, viewer, policy);
    return refused(not_found, "the portal has no such page.");
}

}  // namespace sjoule
