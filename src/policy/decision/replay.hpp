#pragma once

#include "policy/decision/alerts.hpp"

namespace sjoule {

// One past attempt's statuses under each of its rules, with runs of the same kept once.
class PastJob {
public:
    PastJob(PolicyJob job, std::vector<PolicyRule> rules, std::chrono::seconds tick);

    // A rule's ticks must come in order, with none left out.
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
    // One byte, since an idle job's noise can change its status at every tick, and a month of those is kept.
    struct Run {
        static constexpr unsigned most_ticks = 31;
        std::uint8_t status : 3;
        std::uint8_t ticks : 5;
    };

    struct Statuses {
        std::vector<Run> runs;
        WallTime start;
        std::optional<WallTime> last_fine;
        // How far advance_to() has come: the number of runs that it has entered, and the end of the last of them.
        std::size_t entered = 0;
        WallTime entered_until;
    };

    TrackedJob tracked_;
    std::vector<Statuses> by_rule_;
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
