#pragma once

#include "policy/decision/alerts.hpp"

namespace sjoule {

// One past attempt's statuses under each of its rules, with runs of the same kept once.
class PastJob {
public:
    PastJob(PolicyJob job, std::vector<PolicyRule> rules, std::chrono::seconds tick);

    void add(std::size_t rule, const Tick& tick);
    // Most jobs never were, and need not be kept.
    [[nodiscard]] bool was_ever_low() const { return first_low_.has_value(); }
    [[nodiscard]] WallTime first_low() const { return first_low_.value_or(end_); }
    [[nodiscard]] WallTime end() const { return end_; }
    [[nodiscard]] bool was_fine_after(std::size_t rule, WallTime time) const;

    [[nodiscard]] Duration run_time_after(WallTime time) const;

    TrackedJob& tracked() { return tracked_; }
    // As if its readings had come up to then, and its nodes had answered.
    void advance_to(WallTime time);

private:
    struct Run {
        WallTime until;
        RuleStatus status = RuleStatus::unknown;
    };

    TrackedJob tracked_;
    std::vector<std::vector<Run>> runs_;
    std::vector<std::size_t> next_run_;
    std::optional<WallTime> first_low_;
    WallTime end_;
};

struct PastDecision {
    WallTime time;
    PastJob* job = nullptr;  // Null where the limit tripped.
    Decision decision;
    std::size_t users_over_limit = 0;
};

// What the policy would have decided from `since` on, with every mail handed over at once. `resumes` are the times at
// which an admin ended a pause.
std::vector<PastDecision> replay(std::vector<PastJob*> jobs, const Policy& policy, WallTime since,
                                 std::vector<WallTime> resumes = {});

}  // namespace sjoule
