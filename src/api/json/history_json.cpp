#include "api/json/json.hpp"
#include "api/json/totals_tree.hpp"
#include "jobs/requests/script_advice.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/project_report.hpp"
#include "jobs/totals/usage.hpp"

namespace sjoule {

// The names under which totals and lists travel from the hub. Releases that differ must agree on them.

// NOLINTBEGIN(misc-use-internal-linkage): templates find these by argument-dependent lookup.
void visit_fields(Is<TimeZone::Change> auto& change, auto&& field) { SJOULE_FIELDS(change, at_unix, offset); }

void visit_fields(Is<ReportPeriod> auto& covers, auto&& field) {
    field("since", covers.period.since);
    field("until", covers.period.until);
    field("first_offset", covers.zone.first_offset);
    field("changes", covers.zone.changes);
}

void visit_fields(Is<UsageGroup> auto& group, auto&& field) { SJOULE_FIELDS(group, name, tally, second_name); }

void visit_fields(Is<TrialArmCounts> auto& arm, auto&& field) {
    SJOULE_FIELDS(arm, jobs, slowed, failed, timed_out, unfinished, unread, unmatched, compared);
}

void visit_fields(Is<TrialEffect> auto& effect, auto&& field) { SJOULE_FIELDS(effect, share, low, high); }

void visit_fields(Is<TrialReport> auto& trial, auto&& field) {
    SJOULE_FIELDS(trial, control, treated, strata, jobs_by_work, jobs_without_node_meter, saving, slowdown);
}

void visit_fields(Is<UsageReport> auto& report, auto&& field) {
    SJOULE_FIELDS(report, grouping, covers, site, selection, groups, total, second_grouping, intensity_source, hardware,
                  trial);
}

void visit_fields(Is<Spread> auto& spread, auto&& field) { SJOULE_FIELDS(spread, least, median, most, tasks); }

void visit_fields(Is<StateCount> auto& count, auto&& field) { SJOULE_FIELDS(count, state, tasks); }

void visit_fields(Is<Outlier> auto& outlier, auto&& field) { SJOULE_FIELDS(outlier, id, figure, value); }

void visit_fields(Is<ArraySummary> auto& array, auto&& field) {
    SJOULE_FIELDS(array, number, name, user, account, start, elapsed_seconds, tally, tasks, earlier_attempts, states,
                  ended_tasks, spreads, outlier_count, outliers, failed_count, failed, cluster);
}

void visit_fields(Is<JobRow> auto& row, auto&& field) {
    SJOULE_FIELDS(row, id, name, user, state, start, elapsed_seconds, joules, quality, maybe_shared, partly_read,
                  maybe_without_gpus, wasted_joules, cpu_efficiency, memory_efficiency, gpu_utilization, array);
    SJOULE_FIELDS(row, cluster, partly_judged, gpu_peak_utilization, cpu_basis, memory_basis, gpu_basis, carbon_grams,
                  lacks_some_carbon, cost, lacks_some_cost, attempt, task_states);
}

void visit_fields(Is<JobList> auto& list, auto&& field) {
    SJOULE_FIELDS(list, order, arrays_folded, rows, more_rows, arrays, several_clusters, price_per_kwh, currency, pue,
                  total, prices_vary);
}

void visit_fields(Is<WasteSource> auto& source, auto&& field) {
    SJOULE_FIELDS(source, name, user, worst_job, jobs, joules, wasted_joules, main_cause, judged_joules, worst_attempt);
}

void visit_fields(Is<BudgetStatus> auto& budget, auto&& field) {
    SJOULE_FIELDS(budget, id, account, unit, allowance, since, until, as_of, used, is_estimate, is_lower_bound,
                  records_since, has_gap);
    field("first_offset", budget.zone.first_offset);
    field("changes", budget.zone.changes);
}

void visit_fields(Is<ProjectReport> auto& report, auto&& field) {
    SJOULE_FIELDS(report, account, total, failed_jobs, undated_jobs, trend, waste_by_partition, waste_by_user,
                  waste_by_job, jobs_with_people, only_jobs_of, filtered);
}

void visit_fields(Is<ProjectReports> auto& reports, auto&& field) {
    SJOULE_FIELDS(reports, cluster, selection, made, covers, site, trend_unit, trend_labels, cluster_total,
                  cluster_trend, projects, budgets);
}
// NOLINTEND(misc-use-internal-linkage)

std::string render_json(const UsageReport& report) { return json::encode(report, "usage"); }

std::string render_json(const JobList& list) { return json::encode(list, "job_list"); }

std::string render_json(const ProjectReports& reports) { return json::encode(reports, "project_reports"); }

std::string render_json(const std::vector<BudgetStatus>& budgets) { return json::encode(budgets, "budgets"); }

std::string render_json(const ScriptAdvice& advice) { return json::dump(json::to_tree(advice), 2) + "\n"; }

Result<UsageReport> parse_usage_json(std::string_view text) {
    return json::decode<UsageReport>(text, "usage", [](const UsageReport&) { return true; });
}

Result<std::vector<BudgetStatus>> parse_budgets_json(std::string_view text) {
    return json::decode<std::vector<BudgetStatus>>(text, "budgets", [](const std::vector<BudgetStatus>& budgets) {
        return std::ranges::all_of(
            budgets, [](const BudgetStatus& budget) { return budget.allowance > 0 && budget.since < budget.until; });
    });
}

Result<JobList> parse_job_list_json(std::string_view text) {
    return json::decode<JobList>(text, "job_list", [](const JobList& list) {
        return std::ranges::all_of(list.rows, [&](const JobRow& row) {
            return !row.array || (*row.array >= 0 && *row.array < std::ssize(list.arrays));
        });
    });
}

Result<ProjectReports> parse_project_reports_json(std::string_view text) {
    return json::decode<ProjectReports>(text, "project_reports", [](const ProjectReports& reports) {
        const std::size_t points = reports.trend_labels.size();
        return (reports.cluster_trend.empty() || reports.cluster_trend.size() == points) &&
               std::ranges::all_of(reports.projects,
                                   [&](const ProjectReport& project) { return project.trend.size() == points; });
    });
}

}  // namespace sjoule
