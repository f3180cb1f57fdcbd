#include "api/http/history_routes.hpp"
#include "api/json/workflow_json.hpp"
#include "api/server/handlers.hpp"
#include "api/server/portal.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/workflow_answers.hpp"
#include "output/html/portal_page.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_runs_in_a_list = 10'000;
constexpr std::size_t most_runs_on_a_page = 200;

HttpResult<HistoryQuery> api_query(const RequestContext& request) {
    const auto query = parse_history_query(request.http.query);
    return query ? HttpResult<HistoryQuery>{*query} : http_error(bad_request, query.error().message);
}

HttpResult<RunList> runs_for(const RequestContext& request, const HistoryQuery& query) {
    RunList list;
    return request.hub.queries
        .scan([&](const JobSource& source, const StoreReader&) { list = list_runs(source, query, request.viewer); })
        .map([&] { return std::move(list); });
}

HttpResult<WorkflowReport> run_for(const RequestContext& request, const HistoryQuery& query) {
    if (query.run.empty()) return http_error(bad_request, "name a run with the argument run, such as run=last.");
    Result<WorkflowReport> report;
    const auto scanned = request.hub.queries.scan(
        [&](const JobSource& source, const StoreReader&) { report = describe_run(source, query, request.viewer); });
    if (!scanned) return tl::unexpected{scanned.error()};
    return report ? HttpResult<WorkflowReport>{std::move(*report)} : http_error(not_found, report.error().message);
}

HttpResult<HttpReply> settings_file(const WorkflowReport& report, const std::string& format) {
    const auto engine = named<Engine>(engine_names, format);
    const auto text =
        engine ? engine_settings_of(report, *engine, false) : fail("the format must be snakemake or nextflow.");
    if (!text) return http_error(bad_request, text.error().message);
    const char* header = engine == Engine::snakemake ? R"(attachment; filename="config.yaml")"
                                                     : R"(attachment; filename="sjoule.config")";
    return HttpReply{ok, *text, "text/plain; charset=utf-8", {{"Content-Disposition", header}}};
}

}  // namespace

HttpResult<HttpReply> get_workflows(const RequestContext& request) {
    return api_query(request)
        .and_then([&](HistoryQuery query) {
            query.most_jobs = at_most(query.most_jobs, most_runs_in_a_list);
            return runs_for(request, query);
        })
        .map([](const RunList& list) { return HttpReply{ok, render_json(list)}; });
}

HttpResult<HttpReply> get_workflow(const RequestContext& request) {
    return api_query(request)
        .and_then([&](const HistoryQuery& query) { return run_for(request, query); })
        .map([](const WorkflowReport& report) { return HttpReply{ok, render_json(report)}; });
}

HttpResult<HttpReply> view_workflows(const RequestContext& request) {
    const Visit& visit = request.visit;
    auto query = query_in(visit, {"user"});
    if (!query) return form_reply(visit, "Workflows", workflows_form(visit), query.error());
    default_to_own_jobs(visit, *query);
    query->most_jobs = most_runs_on_a_page;
    return runs_for(request, *query).map([&](RunList list) {
        return page_reply(workflows_page(visit, std::move(list)));
    });
}

HttpResult<HttpReply> view_workflow(const RequestContext& request) {
    const Visit& visit = request.visit;
    const auto report = query_in(visit, {"user", "run"}, {"format"}, "all").and_then([&](const HistoryQuery& query) {
        return run_for(request, query);
    });
    if (!report && visit.argument("run").empty()) return tl::unexpected{report.error()};
    if (!report) return form_reply(visit, "Run", workflow_form(visit), report.error());
    if (visit.arguments.contains("format")) return settings_file(*report, visit.argument("format"));
    return page_reply(workflow_page(visit, *report));
}

}  // namespace sjoule
