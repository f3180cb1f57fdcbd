#include "api/server/history_api.hpp"

#include <algorithm>

#include "api/http/history_routes.hpp"
#include "api/server/http_error.hpp"
#include "core/system/clock.hpp"
#include "jobs/merge/answers.hpp"
#include "output/text/advice_text.hpp"
#include "slurm/sacct/accounted_codec.hpp"
#include "store/queries/import.hpp"
#include "store/queries/store_source.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_jobs_on_a_page = 2000;
constexpr std::size_t most_rows_in_a_list = 100'000;

std::string render_job_page(const JobSource& source, HistoryQuery query, const Viewer& viewer) {
    query.most_jobs = at_most(query.most_jobs, most_jobs_on_a_page);
    const JobPage page = page_of_jobs(source, query, viewer);
    PageOfJobs whole{{}, page.next};
    for (std::size_t place = 0; place < page.jobs.size(); ++place) {
        // One record of waiting tasks can be thousands of jobs, so the page may fill early.
        if (whole.jobs.size() >= most_jobs_on_a_page) {
            query.most_jobs = place;
            whole.next = page_of_jobs(source, query, viewer).next;
            break;
        }
        for (Job& job : jobs_at(source, page.jobs[place], query.filter)) whole.jobs.push_back(std::move(job));
    }
    return render_json(whole);
}

}  // namespace

bool is_history_route(std::string_view path) {
    constexpr std::array routes{job_pages_route, job_list_route, usage_route, projects_route, habits_route};
    return std::find(routes.begin(), routes.end(), path) != routes.end();
}

HttpReply answer_history(const HttpRequest& http, const JobSource& source, const Viewer& viewer) {
    auto query = parse_history_query(http.query);
    if (!query) return refuse(bad_request, query.error().message);
    if (http.path == job_pages_route) return {ok, render_job_page(source, *query, viewer)};
    if (http.path == usage_route) return {ok, render_json(total_usage(source, *query, viewer))};
    if (http.path == projects_route) {
        ProjectReports reports = report_on_projects(source, *query, viewer);
        reports.made = wall_now();
        return {ok, render_json(reports)};
    }
    if (http.path == habits_route) return {ok, render_json(habits_table(find_habits(source, *query, viewer)))};
    query->most_jobs = at_most(query->most_jobs, most_rows_in_a_list);
    return {ok, render_json(list_jobs(source, *query, viewer))};
}

HttpReply accept_import(const HttpRequest& http, Writer& writer, const Settings& settings, const Viewer& viewer) {
    if (!viewer.admin) return refuse(forbidden, "only root and the logins in hub.admins may import jobs.");
    AccountedHistory history;
    if (const auto read = decode_accounted(http.body, history); !read) return refuse(bad_request, read.error().message);
    const std::string& cluster = settings.slurm.cluster;
    ImportCounts counts;
    std::int64_t of_other_clusters = 0;
    const auto written = writer.submit_and_wait([&](StoreWriter& store) {
        counts = {};
        of_other_clusters = 0;
        for (const AccountedJob& job : history.jobs) {
            if (!cluster.empty() && !job.cluster.empty() && job.cluster.view() != cluster) {
                ++of_other_clusters;
            } else if (is_importable(job)) {
                import_job(store, job, history, Origin::dump, counts);
            }
        }
        settle_summaries(store, settings, wall_now(), static_cast<int>(history.jobs.size()));
    });
    if (!written) return refuse(unavailable, cannot_write_store);
    return {ok, render_json(Table{{"added", "updated", "unchanged", "measured", "other_time_zone", "other_clusters"},
                                  {{counts.added, counts.updated, counts.unchanged, counts.measured,
                                    counts.other_time_zone, of_other_clusters}}})};
}

}  // namespace sjoule
