#pragma once

#include "core/model/job_fields.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/project_report.hpp"
#include "jobs/totals/usage.hpp"

// The names under which totals and lists travel from the hub. Releases that differ must agree on them.
namespace sjoule {

constexpr const auto& names_of(CalendarUnit) { return calendar_unit_names; }
constexpr const auto& names_of(Grouping) { return grouping_names; }
constexpr const auto& names_of(JobOrder) { return order_names; }
constexpr const auto& names_of(Quality) { return quality_names; }
constexpr const auto& names_of(TaskFigure) { return task_figure_names; }
constexpr const auto& names_of(WasteCause) { return waste_cause_names; }

void visit_fields(Is<Sum> auto& sum, auto&& field) {
    field("amount", sum.amount);
    field("jobs", sum.jobs);
}

void visit_fields(Is<WeightedMean> auto& mean, auto&& field) {
    field("weighted_sum", mean.weighted_sum);
    field("weight", mean.weight);
    field("jobs", mean.jobs);
}

void visit_fields(Is<Tally> auto& tally, auto&& field) {
    field("jobs", tally.jobs);
    field("jobs_that_ran", tally.jobs_that_ran);
    field("core_hours", tally.core_hours);
    field("gpu_hours", tally.gpu_hours);
    field("joules", tally.joules);
    field("joules_by_quality", tally.joules_by_quality);
    field("joules_by_scope", tally.joules_by_scope);
    field("joules_maybe_shared", tally.joules_maybe_shared);
    field("joules_partly_read", tally.joules_partly_read);
    field("joules_maybe_without_gpus", tally.joules_maybe_without_gpus);
    field("wasted_joules", tally.wasted_joules);
    field("wasted_joules_by_cause", tally.wasted_joules_by_cause);
    field("cpu_efficiency", tally.cpu_efficiency);
    field("memory_efficiency", tally.memory_efficiency);
    field("gpu_utilization", tally.gpu_utilization);
    field("gpu_watts", tally.gpu_watts);
    field("gpu_under_threshold", tally.gpu_under_threshold);
    field("intensity", tally.intensity);
    field("kwh_by_forecast", tally.kwh_by_forecast);
    field("saved_grams", tally.saved_grams);
}

void visit_fields(Is<TimeZone::Change> auto& change, auto&& field) {
    field("at_unix", change.at_unix);
    field("offset", change.offset);
}

void visit_fields(Is<ReportPeriod> auto& covers, auto&& field) {
    field("since", covers.period.since);
    field("until", covers.period.until);
    field("first_offset", covers.zone.first_offset);
    field("changes", covers.zone.changes);
}

void visit_fields(Is<SiteSettings> auto& site, auto&& field) {
    field("name", site.name);
    field("price_per_kwh", site.price_per_kwh);
    field("currency", site.currency);
    field("gpu_threshold_watts", site.gpu_threshold_watts);
    field("pue", site.pue);
    field("embodied_grams_per_cpu_hour", site.embodied_grams_per_cpu_hour);
    field("embodied_grams_per_gpu_hour", site.embodied_grams_per_gpu_hour);
}

void visit_fields(Is<UsageGroup> auto& group, auto&& field) {
    field("name", group.name);
    field("tally", group.tally);
}

void visit_fields(Is<UsageReport> auto& report, auto&& field) {
    field("grouping", report.grouping);
    field("covers", report.covers);
    field("site", report.site);
    field("selection", report.selection);
    field("groups", report.groups);
    field("total", report.total);
}

void visit_fields(Is<Spread> auto& spread, auto&& field) {
    field("least", spread.least);
    field("median", spread.median);
    field("most", spread.most);
}

void visit_fields(Is<StateCount> auto& count, auto&& field) {
    field("state", count.state);
    field("tasks", count.tasks);
}

void visit_fields(Is<Outlier> auto& outlier, auto&& field) {
    field("id", outlier.id);
    field("figure", outlier.figure);
    field("value", outlier.value);
}

void visit_fields(Is<ArraySummary> auto& array, auto&& field) {
    field("number", array.number);
    field("name", array.name);
    field("user", array.user);
    field("account", array.account);
    field("start", array.start);
    field("elapsed_seconds", array.elapsed_seconds);
    field("tally", array.tally);
    field("tasks", array.tasks);
    field("earlier_attempts", array.earlier_attempts);
    field("states", array.states);
    field("ended_tasks", array.ended_tasks);
    field("spreads", array.spreads);
    field("outlier_count", array.outlier_count);
    field("outliers", array.outliers);
    field("failed_count", array.failed_count);
    field("failed", array.failed);
}

void visit_fields(Is<JobRow> auto& row, auto&& field) {
    field("id", row.id);
    field("name", row.name);
    field("user", row.user);
    field("state", row.state);
    field("start", row.start);
    field("elapsed_seconds", row.elapsed_seconds);
    field("joules", row.joules);
    field("quality", row.quality);
    field("maybe_shared", row.maybe_shared);
    field("partly_read", row.partly_read);
    field("maybe_without_gpus", row.maybe_without_gpus);
    field("wasted_joules", row.wasted_joules);
    field("cpu_efficiency", row.cpu_efficiency);
    field("memory_efficiency", row.memory_efficiency);
    field("gpu_utilization", row.gpu_utilization);
    field("array", row.array);
}

void visit_fields(Is<JobList> auto& list, auto&& field) {
    field("order", list.order);
    field("arrays_folded", list.arrays_folded);
    field("rows", list.rows);
    field("more_rows", list.more_rows);
    field("arrays", list.arrays);
}

void visit_fields(Is<WasteSource> auto& source, auto&& field) {
    field("name", source.name);
    field("user", source.user);
    field("worst_job", source.worst_job);
    field("jobs", source.jobs);
    field("joules", source.joules);
    field("wasted_joules", source.wasted_joules);
    field("main_cause", source.main_cause);
}

void visit_fields(Is<ProjectReport> auto& report, auto&& field) {
    field("account", report.account);
    field("total", report.total);
    field("failed_jobs", report.failed_jobs);
    field("undated_jobs", report.undated_jobs);
    field("trend", report.trend);
    field("waste_by_partition", report.waste_by_partition);
    field("waste_by_user", report.waste_by_user);
    field("waste_by_job", report.waste_by_job);
    field("jobs_with_people", report.jobs_with_people);
}

void visit_fields(Is<ProjectReports> auto& reports, auto&& field) {
    field("cluster", reports.cluster);
    field("selection", reports.selection);
    field("made", reports.made);
    field("covers", reports.covers);
    field("site", reports.site);
    field("trend_unit", reports.trend_unit);
    field("trend_labels", reports.trend_labels);
    field("cluster_total", reports.cluster_total);
    field("cluster_trend", reports.cluster_trend);
    field("projects", reports.projects);
}

}  // namespace sjoule
