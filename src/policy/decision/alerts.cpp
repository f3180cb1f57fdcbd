#include "policy/decision/alerts.hpp"

#include <algorithm>
#include <set>

namespace sjoule {
namespace {

constexpr std::chrono::hours limit_period{1};

bool withdraws_warning(RuleStatus status) {
    return status == RuleStatus::exempt || status == RuleStatus::fine || status == RuleStatus::unknown;
}

bool counts_towards_grace(RuleStatus status) { return status == RuleStatus::stirring || status == RuleStatus::low; }

bool grace_has_begun(Phase phase) { return phase != Phase::clear && phase != Phase::told; }

Contact mail_in(PolicyMode mode) { return mode == PolicyMode::observe ? Contact::mailed_in_observe : Contact::mailed; }

PolicyMode mode_now(const PolicyRule& rule, const ThrottleState& throttle) {
    return throttle.paused ? std::min(rule.mode, PolicyMode::noop) : rule.mode;
}

// What is due if the job is low, with that much of its grace or its signal's wait counted.
std::optional<PolicyAction> action_due(const TrackedJob& job, std::size_t index, Duration counted,
                                       const ThrottleState& throttle, const Policy& policy, WallTime now) {
    const PolicyRule& rule = job.watch.rules()[index];
    const AlertState& state = job.alerts[index].state;
    if (job.job.slurm.state != JobState::running) return std::nullopt;
    const PolicyMode mode = mode_now(rule, throttle);
    // Whoever was told that nothing would happen is warned anew before anything does.
    if (state.phase == Phase::clear || state.mode < mode) {
        const auto mailed = throttle.latest.find({job.uid(), mail_in(mode)});
        if (mailed != throttle.latest.end() && now - mailed->second < policy.mail.digest_interval) return std::nullopt;
        return PolicyAction::warn;
    }
    if (state.phase == Phase::told || state.phase == Phase::spared) return std::nullopt;
    // By two clocks, so that neither a step of one nor a backlog of readings can shorten the grace.
    if (counted < (has_signal(state.phase) ? policy.signal_wait : rule.grace) || now - state.told_at < rule.grace)
        return std::nullopt;
    if (mode != PolicyMode::enforce) return PolicyAction::would_cancel;
    if (policy.signal.empty() || state.phase == Phase::signalled || state.phase == Phase::cancelled)
        return PolicyAction::cancel;
    if (state.phase == Phase::signalling) return PolicyAction::signal;
    // A second signal could end the checkpoint that the first began.
    const bool was_signalled = std::any_of(job.alerts.begin(), job.alerts.end(),
                                           [](const Alert& other) { return has_signal(other.phase_on_record()); });
    return was_signalled ? std::nullopt : std::optional{PolicyAction::signal};
}

bool is_current(const TrackedJob& job, const Alert& alert) {
    return job.clock && *job.clock - alert.last.end <= 2 * job.watch.tick() + 1s && !job.job.is_exempt_at(*job.clock);
}

void keep_within_limit(Decisions& decisions, const ThrottleState& throttle, const Policy& policy, WallTime now) {
    std::set<std::uint32_t> users;
    for (const Decision& decision : decisions.all) {
        if (decision.stops_job()) users.insert(decision.job->uid());
    }
    if (users.empty()) return;
    for (const auto& [who, time] : throttle.latest) {
        if (who.second == Contact::cancelled && now - time < limit_period) users.insert(who.first);
    }
    if (std::ssize(users) <= policy.max_users_per_hour) return;
    decisions.users_over_limit = users.size();
    for (Decision& decision : decisions.all) {
        if (decision.stops_job()) decision.action = PolicyAction::would_cancel;
        decision.mode = std::min(decision.mode, PolicyMode::noop);
    }
}

}  // namespace

void Alert::follow(const Tick& tick, Duration length) {
    last = tick;
    if (tick.end <= state.judged_until) return;
    state.judged_until = tick.end;
    if (state.phase == Phase::cancelled && tick.status == RuleStatus::unknown) {
        // Its readings fail as it dies. If the hub died before its scancel, the next waits a whole grace.
        state.counted = {};
    } else if (withdraws_warning(tick.status)) {
        counted_when_low.reset();
        if (state.phase == Phase::clear) return;
        cleared_from = std::exchange(state.phase, Phase::clear);
        cleared_by = tick;
    } else if (counts_towards_grace(tick.status) && grace_has_begun(state.phase) &&
               tick.end - length >= state.counted_from) {
        state.counted += length;
    }
    if (tick.status == RuleStatus::low) counted_when_low = state.counted;
}

TrackedJob::TrackedJob(PolicyJob facts, std::vector<PolicyRule> rules, std::chrono::seconds tick)
    : job{std::move(facts)}, watch{std::move(rules), tick} {
    for (const PolicyRule& rule : watch.rules()) alerts.push_back({{rule.name, rule.terms()}});
}

void TrackedJob::advance(const std::vector<HeldNode>& nodes, const ReadSeries& read, WallTime until) {
    read_until = std::max(read_until, until);
    watch.advance(job, nodes, read, until,
                  [&](std::size_t rule, const Tick& tick) { alerts[rule].follow(tick, watch.tick()); });
}

void TrackedJob::set_clock(WallTime time) {
    clock = time;
    for (Alert& each : alerts) {
        if (each.state.phase != Phase::told) continue;
        each.state.phase = Phase::warned;
        each.state.counted_from = time;
    }
}

bool needs_clock(const TrackedJob& job, const ThrottleState& throttle, const Policy& policy, WallTime now) {
    for (std::size_t rule = 0; rule < job.alerts.size(); ++rule) {
        const Alert& alert = job.alerts[rule];
        if (alert.state.phase == Phase::told || alert.may_be_cleared_by_its_end()) return true;
        // One that stirred in its last batch may be low by now.
        if (counts_towards_grace(alert.last.status) &&
            action_due(job, rule, alert.state.counted, throttle, policy, now))
            return true;
    }
    return false;
}

bool was_missed(const TrackedJob& job, const ThrottleState& throttle, const Policy& policy, WallTime now) {
    for (std::size_t rule = 0; rule < job.alerts.size(); ++rule) {
        const Alert& alert = job.alerts[rule];
        if (alert.last.status == RuleStatus::stirring && alert.counted_when_low &&
            action_due(job, rule, *alert.counted_when_low, throttle, policy, now))
            return true;
    }
    return false;
}

Decisions decide(const std::vector<TrackedJob*>& jobs, const ThrottleState& throttle, const Policy& policy,
                 WallTime now) {
    Decisions decisions;
    for (TrackedJob* job : jobs) {
        bool is_taken = false;
        for (std::size_t rule = 0; rule < job->alerts.size(); ++rule) {
            const Alert& alert = job->alerts[rule];
            if (alert.cleared_by && (job->clock || !alert.may_be_cleared_by_its_end()))
                decisions.all.push_back({job, rule, PolicyAction::clear, alert.state.mode});
            if (alert.cleared_by || alert.last.status != RuleStatus::low || !is_current(*job, alert)) continue;
            const auto action = action_due(*job, rule, alert.state.counted, throttle, policy, now);
            if (!action) continue;
            const Decision decision{job, rule, *action, mode_now(job->watch.rules()[rule], throttle)};
            if (!decision.stops_job() || !std::exchange(is_taken, true)) decisions.all.push_back(decision);
        }
    }
    keep_within_limit(decisions, throttle, policy, now);
    return decisions;
}

void resume(ThrottleState& throttle) {
    throttle.paused = false;
    std::erase_if(throttle.latest, [](const auto& entry) { return entry.first.second == Contact::cancelled; });
}

void note_done(const Decision& decision, ThrottleState& throttle, WallTime now) {
    Alert& alert = decision.its_alert();
    AlertState& state = alert.state;
    if (decision.action == PolicyAction::clear) {
        alert.cleared_by.reset();
        return;
    }
    alert.counted_when_low.reset();
    state.mode = decision.mode;
    state.counted = {};
    state.counted_from = decision.job->clock.value_or(state.judged_until);
    if (decision.action == PolicyAction::warn) {
        state.phase = Phase::told;
        state.told_at = throttle.latest[{decision.job->uid(), mail_in(decision.mode)}] = now;
    } else if (decision.stops_job()) {
        state.phase = decision.action == PolicyAction::signal ? Phase::signalled : Phase::cancelled;
        throttle.latest[{decision.job->uid(), Contact::cancelled}] = now;
    } else {
        state.phase = Phase::spared;
    }
}

}  // namespace sjoule
