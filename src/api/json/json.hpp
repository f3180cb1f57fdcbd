#pragma once

#include "core/model/result.hpp"
#include "output/text/table.hpp"

// All of it is ASCII, so that no name can steer the terminal that shows it.
namespace sjoule {

struct BudgetStatus;
struct JobGraph;
struct JobList;
struct JobLoad;
struct PageOfLoads;
struct ProjectReports;
struct ScriptAdvice;
struct Timeline;
struct UsageReport;

struct PageOfJobs {
    std::vector<Job> jobs;
    std::string next;  // The cursor of the following page; empty after the last.
};

std::string render_json(const Job& job);
// With no line break, even at its end.
std::string render_json_line(const Job& job);
std::string render_json(const PageOfSeries& page);
// An array with one object for each row.
std::string render_json(const Table& table);
// Its first row alone.
std::string render_json_object(const Table& table);
std::string render_json(const Error& error);
std::string render_json(const ScriptAdvice& advice);
// What the hub sends for the command line to render. Scripts get the tables made of these.
std::string render_json(const UsageReport& report);
std::string render_json(const JobList& list);
std::string render_json(const ProjectReports& reports);
std::string render_json(const std::vector<BudgetStatus>& budgets);
std::string render_json(const JobGraph& graph);
std::string render_json(const Timeline& timeline);
std::string render_json(const PageOfLoads& page);
std::string render_json(const std::vector<JobLoad>& jobs);

// Each fails with the message of an error that was sent instead.
Result<Job> parse_job_json(std::string_view text);
Result<PageOfJobs> parse_page_of_jobs_json(std::string_view text);
// The `next` of such a page, without reading its jobs. It is empty for a text that is no page.
std::string next_of_page_of_jobs(std::string_view text);
Result<PageOfSeries> parse_series_json(std::string_view text);
Result<Table> parse_table_json(std::string_view text);
Result<UsageReport> parse_usage_json(std::string_view text);
Result<JobList> parse_job_list_json(std::string_view text);
Result<ProjectReports> parse_project_reports_json(std::string_view text);
Result<std::vector<BudgetStatus>> parse_budgets_json(std::string_view text);
Result<JobGraph> parse_graph_json(std::string_view text);
Result<PageOfLoads> parse_loads_json(std::string_view text);

}  // namespace sjoule
