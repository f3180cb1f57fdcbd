#pragma once

#include "policy/decision/record.hpp"

// What `sjoule policy` prints. Empty is unknown.
namespace sjoule {

// A running job.
struct JobPolicyStatus {
    std::string job;
    Text user;
    Text account;
    Count gpus;
    Real elapsed_seconds;
    Real gpu_mean_watts;   // Since it started.
    Real gpu_utilization;  // The same.
    Real wasted_gpu_hours;
    Text rule;  // The one under which it is furthest on its way to being cancelled.
    Text standing;
    std::optional<PolicyMode> mode;  // That of its warning.
    Real grace_left_seconds;
    // The mean of its GPUs at their latest readings, and the time of the oldest of those.
    Real gpu_watts_now;
    Real gpu_utilization_now;
    std::optional<WallTime> read_at;
};

struct PolicyStatus {
    PolicyMode mode = PolicyMode::observe;  // The strictest of any rule's.
    Names rules;                            // Each with its mode.
    Names problems;
    std::vector<JobPolicyStatus> jobs;
};

struct PolicyLogPage {
    std::vector<PolicyRecord> records;  // Latest first.
    Text next;
};

struct ReplayedDecision {
    PolicyRecord record;
    // For the decision that would have ended the job: what it went on to use, and whether it recovered.
    Real freed_gpu_hours{};
    Real freed_kwh{};
    std::optional<Quality> quality{};
    std::optional<bool> later_busy{};
};

struct ReplayTotals {
    Real threshold;  // If it is one of a range.
    std::int64_t jobs_judged = 0;
    std::int64_t jobs_warned = 0;
    std::int64_t jobs_cancelled = 0;
    std::int64_t users_warned = 0;
    std::int64_t users_cancelled = 0;
    double freed_gpu_hours = 0;
    double freed_kwh = 0;
    std::optional<Quality> quality{};
    std::int64_t warned_later_busy = 0;
    std::int64_t cancelled_later_busy = 0;
    std::int64_t pauses = 0;
};

struct ReplayReport {
    std::vector<ReplayedDecision> decisions;  // None for a range of thresholds.
    std::vector<ReplayTotals> totals;
};

}  // namespace sjoule
