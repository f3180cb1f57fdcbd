#include "api/server/portal.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/answers.hpp"
#include "output/html/job_page.hpp"
#include "output/picture/picture.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_running_shown = 20;
constexpr std::size_t longest_search = 1024;

HttpReply go_to(const Visit& visit, const std::string& path, Arguments arguments = {}) {
    return {see_other, "", "text/plain", {{"Location", visit.address(path, std::move(arguments))}}};
}

// Empty unless the whole text is ids.
std::vector<JobId> ids_in(std::string_view search) {
    std::vector<JobId> ids;
    for (const std::string_view item : split(search, ',')) {
        for (std::string_view word : words(item)) {
            if (word.ends_with("_*")) word.remove_suffix(2);
            const auto id = parse_job_id(word);
            if (!id) return {};
            ids.push_back(*id);
        }
    }
    return ids;
}

// The form always sends a period and a user, and whoever has an id wants that job whatever they are.
HistoryQuery query_by_ids(HistoryQuery query, std::vector<JobId> ids, const Viewer& viewer) {
    query.filter.ids = std::move(ids);
    query.filter.period = {};
    if (query.filter.users == std::vector{viewer.login}) query.filter.users.clear();
    query.fold_arrays = false;
    return query;
}

// A name may be all digits, so a search that finds no id looks at the names.
void find_jobs(const JobSource& source, HistoryQuery query, const std::string& search, Viewer viewer, JobsView& view) {
    // A member of the committee may add up everyone's jobs, but this page is of those that it lists.
    viewer.reader = false;
    if (auto ids = ids_in(search); !ids.empty()) {
        HistoryQuery by_id = query_by_ids(query, std::move(ids), viewer);
        view.list = list_jobs(source, by_id, viewer);
        view.by_id = !view.list.rows.empty();
        if (view.by_id) query = std::move(by_id);
    }
    if (!view.by_id) {
        query.filter.name_part = search;
        view.list = list_jobs(source, query, viewer);
    }
    view.total = total_usage(source, query, viewer).total;
    view.site = source.site().settings.site;
}

// Inside a task or a component, SLURM_JOB_ID is a number of its own, which no list shows.
std::optional<JobId> alias_of(const RequestContext& request, const std::string& search) {
    const auto id = parse_job_id(search);
    if (!id || id->kind != JobId::Kind::plain) return std::nullopt;
    const auto job = request.hub.queries.job({*id, {}, {}, false}, request.viewer);
    return job && job->id && job->id->number != id->number ? job->id : std::nullopt;
}

// Until a task starts, an array has only the one record of its waiting tasks.
bool is_array(const StoreReader& store, std::uint32_t number) {
    if (store.any_task_of(number)) return true;
    AccountedHistory accounting;
    store.add_accounted(number, accounting);
    return std::ranges::any_of(accounting.jobs, [](const AccountedJob& job) { return !job.task_list.empty(); }) ||
           std::ranges::any_of(store.slurm_jobs(number),
                               [](const SlurmJob& job) { return !job.waiting_tasks.empty(); });
}

// Empty if the number is not that of an array that the viewer may see.
std::optional<HttpResult<HttpReply>> reply_if_array(const RequestContext& request, const JobId& id) {
    const Visit& visit = request.visit;
    QueryService& queries = request.hub.queries;
    bool has_tasks = false;
    std::ignore = queries.read([&](const StoreReader& store) { has_tasks = is_array(store, id.number); });
    if (!has_tasks) return std::nullopt;

    auto query = query_in(visit, {"state", "tag", "partition", "node", "efficiency", "sort"}, {"page"}, "all");
    const auto page = query.and_then([&](const HistoryQuery&) { return page_number(visit); });
    std::optional<ArrayView> view;
    const auto found = queries.scan([&](const JobSource& source, const StoreReader&) {
        HistoryQuery latest;
        latest.filter.ids = {id};
        latest.most_jobs = 1;
        const JobList whole = list_jobs(source, latest, request.viewer);
        if (whole.arrays.empty()) return;
        view = ArrayView{whole.arrays.front(), {}, page.value_or(1), source.site().settings.site};
        if (!page) return;
        query->filter.ids = {id};
        if (const Text& user = whole.arrays.front().user) query->filter.users = {*user};
        query->most_jobs = *page * jobs_on_a_page;
        query->fold_arrays = false;
        view->tasks = list_jobs(source, *query, request.viewer);
    });
    if (!found) return tl::unexpected{found.error()};
    if (!view) return std::nullopt;
    if (!page) return form_reply(visit, "Array " + to_string(id), array_form(visit), page.error());
    return page_reply(array_page(visit, *view));
}

std::vector<JobRow> attempts_of(const RequestContext& request, const JobRecord& job) {
    // Without the argument, the page is of the last attempt that ran.
    if (!job.id || (job.attempt.value_or(0) == 0 && !request.visit.arguments.contains("attempt"))) return {};
    HistoryQuery query;
    query.filter.ids = {*job.id};
    query.most_jobs = jobs_on_a_page;
    query.fold_arrays = false;
    std::vector<JobRow> rows;
    std::ignore = request.hub.queries.scan(
        [&](const JobSource& source, const StoreReader&) { rows = list_jobs(source, query, request.viewer).rows; });
    return rows;
}

}  // namespace

HttpResult<HttpReply> view_jobs(const RequestContext& request) {
    const Visit& visit = request.visit;
    const Viewer& viewer = request.viewer;
    QueryService& queries = request.hub.queries;
    auto query = query_in(visit, {"user", "account", "state", "name", "tag", "partition", "node", "efficiency", "sort"},
                          {"job", "page"});
    auto page = query.and_then([&](const HistoryQuery&) { return page_number(visit); });
    const std::string search{trim(visit.argument("job"))};
    if (search.size() > longest_search)
        page = http_error(bad_request, "the search is too long. Give a part of the name.");
    if (!page) return form_reply(visit, "Jobs", jobs_form(visit), page.error());
    default_to_own_jobs(visit, *query);
    query->most_jobs = *page * jobs_on_a_page;
    JobsView view{{}, *page, {}, {}};
    const auto found = queries.scan(
        [&](const JobSource& source, const StoreReader&) { find_jobs(source, *query, search, viewer, view); });
    if (!found) return tl::unexpected{found.error()};
    if (const auto alias = view.by_id ? std::nullopt : alias_of(request, search))
        return go_to(visit, "/jobs", {{"job", to_string(*alias)}});
    const bool own = !visit.sees_others || query->filter.users == std::vector{viewer.login};
    if (own && *page == 1 && search.empty())
        view.running = queries.loads({{}, 0, most_running_shown}, viewer).value_or(PageOfLoads{});
    return page_reply(jobs_page(visit, view));
}

HttpResult<HttpReply> view_advice(const RequestContext& request) {
    const Visit& visit = request.visit;
    auto query = query_in(visit, {"user", "account", "name", "tag", "partition"}, {"page"});
    const auto page = query.and_then([&](const HistoryQuery&) { return page_number(visit); });
    if (!page) return form_reply(visit, "Advice", advice_form(visit), page.error());
    default_to_own_jobs(visit, *query);
    std::vector<Habit> habits;
    return request.hub.queries
        .scan(
            [&](const JobSource& source, const StoreReader&) { habits = find_habits(source, *query, request.viewer); })
        .map([&] { return page_reply(advice_page(visit, habits, *page)); });
}

HttpResult<HttpReply> view_job(const RequestContext& request) {
    const Visit& visit = request.visit;
    const Viewer& viewer = request.viewer;
    QueryService& queries = request.hub.queries;
    const std::string_view name = request.parameter;
    const std::size_t dot = std::min(name.find('.'), name.size());
    const std::string_view form = name.substr(dot);
    if (!parse_job_id(name.substr(0, dot))) return go_to(visit, "/jobs", {{"job", std::string{name}}});
    Arguments attempt;
    if (visit.arguments.contains("attempt")) attempt["attempt"] = visit.argument("attempt");
    const auto job = parse_job_route(name.substr(0, dot), attempt);
    if (!job) return http_error(bad_request, job.error().message);
    if (!form.empty() && form != ".html" && form != ".svg")
        return http_error(not_found, "a job can be had as .html and .svg.");
    if (form.empty() && attempt.empty() && job->id.kind == JobId::Kind::plain) {
        if (auto array = reply_if_array(request, job->id)) return std::move(*array);
    }
    if (const auto known = only_arguments(visit, {"attempt"}); !known) return tl::unexpected{known.error()};
    return queries.graph(*job, viewer).map([&](const JobGraph& graph) {
        if (form.empty()) {
            const auto now = graph.job.end
                                 ? PageOfLoads{}
                                 : queries.loads({job->id, 0, most_running_shown}, viewer).value_or(PageOfLoads{});
            const auto is_it = [&](const JobLoad& load) { return load.job.id == graph.job.id; };
            const auto load = std::ranges::find_if(now.jobs, is_it);
            return page_reply(
                job_page(visit, graph, load != now.jobs.end() ? &*load : nullptr, attempts_of(request, graph.job)));
        }
        HttpReply file = form == ".html" ? page_reply(render_job_html(graph, visit.zone))
                                         : HttpReply{ok, render_svg(draw_graph(graph, visit.zone)), "image/svg+xml"};
        file.headers["Content-Disposition"] =
            "attachment; filename=\"sjoule-" + to_string(job->id) + std::string{form} + '"';
        return file;
    });
}

}  // namespace sjoule
