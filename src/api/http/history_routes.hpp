#pragma once

#include "api/http/http.hpp"
#include "jobs/totals/history_query.hpp"

// A question about many jobs as a URL's query, and back.
namespace sjoule {

constexpr std::string_view job_pages_route = "/api/v1/jobs";
constexpr std::string_view job_list_route = "/api/v1/job-list";
constexpr std::string_view usage_route = "/api/v1/usage";
constexpr std::string_view projects_route = "/api/v1/projects";
constexpr std::string_view budgets_route = "/api/v1/budgets";
constexpr std::string_view latest_budgets_route = "/api/v1/budgets/latest";
constexpr std::string_view habits_route = "/api/v1/advice";
constexpr std::string_view summaries_route = "/api/v1/summaries";
constexpr std::string_view workflows_route = "/api/v1/workflows";
constexpr std::string_view workflow_route = "/api/v1/workflow";
constexpr std::string_view import_route = "/api/v1/import";

HttpRequest history_route(std::string_view path, const HistoryQuery& query);
Result<HistoryQuery> parse_history_query(const std::map<std::string, std::string>& arguments);

// "cpu<50%", "memory>=0.9"
Result<EfficiencyBound> parse_efficiency_bound(std::string_view text);

}  // namespace sjoule
