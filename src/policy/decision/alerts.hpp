#pragma once

#include "policy/decision/alert_state.hpp"
#include "policy/decision/watch.hpp"

// From a job's status to what is done about it. The live hub and the replay both decide here.
namespace sjoule {

// One job under one rule, on its way from a warning to a cancellation.
struct Alert {
    AlertState state;
    Tick last{};
    std::optional<Tick> cleared_by{};  // Until that is in the log.
    Phase cleared_from = Phase::clear;
    // What state.counted was at the latest tick in which the job was low, if there was one in this phase.
    std::optional<Duration> counted_when_low{};

    void follow(const Tick& tick, Duration length);
    // The phase that the log and the store still show.
    [[nodiscard]] Phase phase_on_record() const { return cleared_by ? cleared_from : state.phase; }
    // A job's readings fail as it ends, and a signal makes it stir. So such a withdrawal holds only if the job goes on.
    [[nodiscard]] bool may_be_cleared_by_its_end() const {
        return cleared_by && (cleared_by->status == RuleStatus::unknown || is_stopped(cleared_from));
    }
};

struct TrackedJob {
    PolicyJob job;
    JobWatch watch;
    std::vector<Alert> alerts;  // One for each of the watch's rules.
    // The time by the job's clock, if all of its nodes have just said it. Nothing is done to a job without it.
    std::optional<WallTime> clock{};
    WallTime read_until{};  // By the same clock: the end of its latest readings.

    TrackedJob(PolicyJob facts, std::vector<PolicyRule> rules, std::chrono::seconds tick);
    void advance(const std::vector<HeldNode>& nodes, const ReadSeries& read, WallTime until);
    void set_clock(WallTime time);
    [[nodiscard]] std::uint32_t uid() const { return job.slurm.identity.uid.value_or(0); }
};

// Ends a pause, and begins the count towards the limit anew.
void resume(ThrottleState& throttle);

struct Decision {
    TrackedJob* job = nullptr;
    std::size_t rule = 0;
    PolicyAction action = PolicyAction::warn;
    PolicyMode mode = PolicyMode::observe;

    [[nodiscard]] Alert& its_alert() const { return job->alerts.at(rule); }
    [[nodiscard]] const PolicyRule& its_rule() const { return job->watch.rules().at(rule); }
    [[nodiscard]] bool stops_job() const { return action == PolicyAction::signal || action == PolicyAction::cancel; }
    // Whether it may be carried out only if Slurm has just said that the job goes on.
    [[nodiscard]] bool needs_queue() const {
        return stops_job() || (action == PolicyAction::clear && its_alert().may_be_cleared_by_its_end());
    }
};

struct Decisions {
    std::vector<Decision> all;
    std::size_t users_over_limit =
        0;  // If any, the policy must be paused, and no decision here signals or cancels a job.
};

// Whether anything waits only for the job's clock.
bool needs_clock(const TrackedJob& job, const ThrottleState& throttle, const Policy& policy, WallTime now);

// Whether something was due in a tick that no round saw, and the job has stirred since. A job that blips in step with
// the rounds would go on like that for ever.
bool was_missed(const TrackedJob& job, const ThrottleState& throttle, const Policy& policy, WallTime now);

// It changes nothing. Whoever carries out a decision then calls note_done().
Decisions decide(const std::vector<TrackedJob*>& jobs, const ThrottleState& throttle, const Policy& policy,
                 WallTime now);
void note_done(const Decision& decision, ThrottleState& throttle, WallTime now);

}  // namespace sjoule
