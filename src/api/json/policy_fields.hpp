#pragma once

#include "core/model/job_fields.hpp"
#include "policy/decision/reports.hpp"

// The published names of the policy's rows. Scripts rely on them: add to them, and never rename one.
namespace sjoule {

constexpr const auto& names_of(PolicyMode) { return policy_mode_names; }
constexpr const auto& names_of(PolicyAction) { return policy_action_names; }

void visit_fields(Is<PolicyRecord> auto& record, auto&& field) {
    SJOULE_FIELDS(record, time, job, user, account, rule, action, mode, measured, threshold, unit, evidence, outcome,
                  until, by, raw_id, submit);
}

void visit_fields(Is<PolicyLogPage> auto& page, auto&& field) { SJOULE_FIELDS(page, records, next); }

void visit_fields(Is<JobPolicyStatus> auto& row, auto&& field) {
    SJOULE_FIELDS(row, job, user, account, gpus, elapsed_seconds, gpu_mean_watts, gpu_utilization, wasted_gpu_hours,
                  rule, standing, mode, grace_left_seconds);
}

void visit_fields(Is<PolicyStatus> auto& status, auto&& field) { SJOULE_FIELDS(status, mode, rules, problems, jobs); }

void visit_fields(Is<ReplayedDecision> auto& row, auto&& field) {
    visit_fields(row.record, field);
    SJOULE_FIELDS(row, freed_gpu_hours, freed_kwh, quality, later_busy);
}

void visit_fields(Is<ReplayTotals> auto& totals, auto&& field) {
    SJOULE_FIELDS(totals, threshold, jobs_judged, jobs_warned, jobs_cancelled, users_warned, users_cancelled,
                  freed_gpu_hours, freed_kwh, quality, warned_later_busy, cancelled_later_busy, pauses);
}

void visit_fields(Is<ReplayReport> auto& report, auto&& field) { SJOULE_FIELDS(report, decisions, totals); }

}  // namespace sjoule
