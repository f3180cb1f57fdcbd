#include "api/json/history_fields.hpp"
#include "api/json/json.hpp"
#include "api/json/json_tree.hpp"

namespace sjoule {
namespace {

constexpr int history_schema = 1;

template <class T>
std::string encode(const T& value, const char* kind) {
    json::Json tree{{"schema", history_schema}};
    tree[kind] = json::to_tree(value);
    return json::dump(tree, -1) + "\n";
}

// The renderers index one list by another, so an answer whose lists disagree is refused.
template <class T>
Result<T> decode(std::string_view text, const char* kind, bool (*is_consistent)(const T&)) {
    return json::parse<T>(text, [&](const json::Json& tree) -> Result<T> {
        if (tree.at("schema") != history_schema) return fail(json::from_later_release);
        T value;
        json::from_tree(tree.at(kind), value);
        if (!is_consistent(value)) return fail(json::inconsistent);
        return value;
    });
}

}  // namespace

std::string render_json(const UsageReport& report) { return encode(report, "usage"); }

std::string render_json(const JobList& list) { return encode(list, "job_list"); }

std::string render_json(const ProjectReports& reports) { return encode(reports, "project_reports"); }

Result<UsageReport> parse_usage_json(std::string_view text) {
    return decode<UsageReport>(text, "usage", [](const UsageReport&) { return true; });
}

Result<JobList> parse_job_list_json(std::string_view text) {
    return decode<JobList>(text, "job_list", [](const JobList& list) {
        return std::all_of(list.rows.begin(), list.rows.end(), [&](const JobRow& row) {
            return !row.array || (*row.array >= 0 && *row.array < std::ssize(list.arrays));
        });
    });
}

Result<ProjectReports> parse_project_reports_json(std::string_view text) {
    return decode<ProjectReports>(text, "project_reports", [](const ProjectReports& reports) {
        const std::size_t points = reports.trend_labels.size();
        return (reports.cluster_trend.empty() || reports.cluster_trend.size() == points) &&
               std::all_of(reports.projects.begin(), reports.projects.end(),
                           [&](const ProjectReport& project) { return project.trend.size() == points; });
    });
}

}  // namespace sjoule
