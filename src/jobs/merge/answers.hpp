#pragma once

#include "jobs/advice/habits.hpp"
#include "jobs/merge/job_source.hpp"
#include "jobs/totals/history_query.hpp"
#include "jobs/totals/project_report.hpp"

// The answers of `sjoule jobs`, `usage` and `advise`, from any source, as far as the viewer may know them.
namespace sjoule {

JobList list_jobs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer);
JobPage page_of_jobs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer);
// The same jobs, by their places in the order.
std::vector<SortKey> places_of_jobs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer);
// The whole job, or those of an array's waiting tasks that the filter names.
std::vector<Job> jobs_at(const JobSource& source, JobHandle handle, const JobFilter& filter);
UsageReport total_usage(const JobSource& source, const HistoryQuery& query, const Viewer& viewer);
ProjectReports report_on_projects(const JobSource& source, const HistoryQuery& query, const Viewer& viewer);
std::vector<Habit> find_habits(const JobSource& source, const HistoryQuery& query, const Viewer& viewer,
                               bool may_rank_users = true);

// The jobs that match, and that the viewer may see.
void scan_visible(const JobSource& source, const JobFilter& filter, const Viewer& viewer, const VisitSummary& visit);
void visit_if_visible(const JobSource& source, JobHandle handle, const JobFilter& filter, const Viewer& viewer,
                      const VisitSummary& visit);
// With the query's price.
SiteSettings site_for(const JobSource& source, const HistoryQuery& query);

}  // namespace sjoule
