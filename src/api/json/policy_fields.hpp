#pragma once

#include "core/model/job_fields.hpp"
#include "policy/decision/reports.hpp"

// The published names of the policy's rows. Scripts rely on them: add to them, and never rename one.
namespace sjoule {

constexpr const auto& names_of(PolicyMode) { return policy_mode_names; }
constexpr const auto& names_of(PolicyAction) { return policy_action_names; }

void visit_fields(Is<PolicyRecord> auto& record, auto&& field) {
    field("time", record.time);
    field("job", record.job);
    field("user", record.user);
    field("account", record.account);
    field("rule", record.rule);
    field("action", record.action);
    field("mode", record.mode);
    field("measured", record.measured);
    field("threshold", record.threshold);
    field("unit", record.unit);
    field("evidence", record.evidence);
    field("outcome", record.outcome);
    field("until", record.until);
    field("by", record.by);
    field("raw_id", record.raw_id);
    field("submit", record.submit);
}

void visit_fields(Is<PolicyLogPage> auto& page, auto&& field) {
    field("records", page.records);
    field("next", page.next);
}

void visit_fields(Is<JobPolicyStatus> auto& row, auto&& field) {
    field("job", row.job);
    field("user", row.user);
    field("account", row.account);
    field("gpus", row.gpus);
    field("elapsed_seconds", row.elapsed_seconds);
    field("gpu_mean_watts", row.gpu_mean_watts);
    field("gpu_utilization", row.gpu_utilization);
    field("wasted_gpu_hours", row.wasted_gpu_hours);
    field("rule", row.rule);
    field("standing", row.standing);
    field("mode", row.mode);
    field("grace_left_seconds", row.grace_left_seconds);
}

void visit_fields(Is<PolicyStatus> auto& status, auto&& field) {
    field("mode", status.mode);
    field("rules", status.rules);
    field("problems", status.problems);
    field("jobs", status.jobs);
}

void visit_fields(Is<ReplayedDecision> auto& row, auto&& field) {
    visit_fields(row.record, field);
    field("freed_gpu_hours", row.freed_gpu_hours);
    field("freed_kwh", row.freed_kwh);
    field("quality", row.quality);
    field("later_busy", row.later_busy);
}

void visit_fields(Is<ReplayTotals> auto& totals, auto&& field) {
    field("threshold", totals.threshold);
    field("jobs_judged", totals.jobs_judged);
    field("jobs_warned", totals.jobs_warned);
    field("jobs_cancelled", totals.jobs_cancelled);
    field("users_warned", totals.users_warned);
    field("users_cancelled", totals.users_cancelled);
    field("freed_gpu_hours", totals.freed_gpu_hours);
    field("freed_kwh", totals.freed_kwh);
    field("quality", totals.quality);
    field("warned_later_busy", totals.warned_later_busy);
    field("cancelled_later_busy", totals.cancelled_later_busy);
    field("pauses", totals.pauses);
}

void visit_fields(Is<ReplayReport> auto& report, auto&& field) {
    field("decisions", report.decisions);
    field("totals", report.totals);
}

}  // namespace sjoule
