#include <future>

#include "api/http/history_routes.hpp"
#include "api/http/summary_page.hpp"
#include "api/json/job_writer.hpp"
#include "api/server/active_budgets.hpp"
#include "api/server/handlers.hpp"
#include "core/system/clock.hpp"
#include "jobs/merge/answers.hpp"
#include "output/text/advice_text.hpp"
#include "slurm/sacct/accounted_codec.hpp"
#include "store/queries/import.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_jobs_on_a_page = 2000;
constexpr std::size_t most_rows_in_a_list = 100'000;
constexpr std::size_t most_summaries_on_a_page = 100'000;
// Each of these takes about a kilobyte in a reply.
constexpr std::size_t most_details_on_a_page = 20'000;
constexpr std::size_t jobs_for_a_thread = 100;

HttpReply whole_jobs(JobPages& pages, const JobSource& source, HistoryQuery query, const Viewer& viewer) {
    query.most_jobs = at_most(query.most_jobs, most_jobs_on_a_page);
    JobPageWriter page;
    // A second thread writes some jobs while this one reads the next.
    std::vector<Job> unwritten;
    std::future<void> writing;
    const auto write_unwritten = [&](std::launch how) {
        if (writing.valid()) writing.get();
        writing = std::async(how, [&page, some = std::exchange(unwritten, {})]() mutable {
            for (const Job& job : std::exchange(some, {})) page.add(job);
        });
    };
    std::size_t jobs = 0;
    std::size_t details = 0;
    // One record of waiting tasks can be thousands of jobs, and one job can have thousands of nodes.
    const std::string next = pages.read(source, query, viewer, mono_now(), [&](const JobSummary& summary) {
        for (Job& job : jobs_at(source, summary.handle, query.filter)) {
            details += job.nodes.size() + job.steps.size() + job.gpus.size();
            ++jobs;
            unwritten.reserve(jobs_for_a_thread);
            unwritten.push_back(std::move(job));
        }
        if (unwritten.size() >= jobs_for_a_thread) write_unwritten(std::launch::async);
        return jobs < most_jobs_on_a_page && details < most_details_on_a_page;
    });
    write_unwritten(std::launch::deferred);
    writing.get();
    return {ok, std::move(page).finish(next)};
}

// `answer` takes the jobs, the request's query and the viewer, and must itself check what the viewer may see.
HttpResult<HttpReply> reply_to_query(const RequestContext& request, const auto& answer) {
    const auto query = parse_history_query(request.http.query);
    if (!query) return http_error(bad_request, query.error().message);
    HttpReply reply;
    return request.hub.queries
        .scan([&](const JobSource& source, const StoreReader&) { reply = answer(source, *query, request.viewer); })
        .map([&] { return std::move(reply); });
}

HttpResult<HttpReply> answer_query(const RequestContext& request, const auto& answer) {
    return reply_to_query(request, [&](const auto&... arguments) { return as_json(answer(arguments...)); });
}

}  // namespace

HttpResult<HttpReply> get_jobs(const RequestContext& request) {
    return reply_to_query(request, std::bind_front(whole_jobs, std::ref(request.hub.queries.pages())));
}

HttpResult<HttpReply> get_usage(const RequestContext& request) { return answer_query(request, total_usage); }

HttpResult<HttpReply> get_summaries(const RequestContext& request) {
    return reply_to_query(request, [&](const JobSource& source, HistoryQuery query, const Viewer& viewer) {
        query.most_jobs = at_most(query.most_jobs, most_summaries_on_a_page);
        std::string records;
        const std::string next =
            request.hub.queries.pages().read(source, query, viewer, mono_now(), [&](const JobSummary& job) {
                append_summary(records, job);
                return true;
            });
        return HttpReply{ok, summary_page_head(next, source.usual_cluster()) + records, "application/octet-stream"};
    });
}

HttpResult<HttpReply> get_job_list(const RequestContext& request) {
    return answer_query(request, [](const JobSource& source, HistoryQuery query, const Viewer& viewer) {
        query.most_jobs = at_most(query.most_jobs, most_rows_in_a_list);
        return list_jobs(source, query, viewer);
    });
}

HttpResult<HttpReply> get_projects(const RequestContext& request) {
    return answer_query(request, [&](const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
        ProjectReports reports = report_on_projects(source, query, viewer);
        reports.made = wall_now();
        reports.budgets = request.hub.queries.budgets().count(source, query.filter, viewer, reports.made);
        return reports;
    });
}

HttpResult<HttpReply> get_advice(const RequestContext& request) {
    return answer_query(request, [](const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
        return habits_table(find_habits(source, query, viewer));
    });
}

HttpResult<HttpReply> post_import(const RequestContext& request) {
    AccountedHistory history;
    if (const auto read = decode_accounted(request.http.body, history); !read)
        return http_error(bad_request, read.error().message);
    ImportCounts counts;
    const auto written = request.hub.writer.submit_and_wait([&](StoreWriter& store) {
        counts = import_dump(store, history, request.hub.settings, wall_now(), request.http.body);
    });
    if (!written) return http_error(unavailable, cannot_write_store);
    return as_json(Table{{"added", "updated", "unchanged", "measured", "other_time_zone", "other_clusters"},
                         {{counts.added, counts.updated, counts.unchanged, counts.measured, counts.other_time_zone,
                           counts.other_clusters}}});
}

}  // namespace sjoule
