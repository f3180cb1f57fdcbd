#include "policy/decision/alerts.hpp"

#include <algorithm>
#include <set>

namespace sjoule {
namespace {

constexpr std::chrono::hours limit_period{1};

Contact mail_in(PolicyMode mode) { return mode == PolicyMode::observe ? Contact::mailed_in_observe : Contact::mailed; }

PolicyMode mode_now(const PolicyRule& rule, const Desk& desk) {
    return desk.paused ? std::min(rule.mode, PolicyMode::noop) : rule.mode;
}

// What is due if the job is low, with that much of its grace or its signal's wait counted.
std::optional<PolicyAction> action_due(const JobCases& job, std::size_t index, Duration counted, const Desk& desk,
                                       const Policy& policy, WallTime now) {
    const PolicyRule& rule = job.watch.rules()[index];
    const Case& kept = job.cases[index].kept;
    if (job.job.slurm.state != "RUNNING") return std::nullopt;
    const PolicyMode mode = mode_now(rule, desk);
    // Whoever was told that nothing would happen is warned anew before anything does.
    if (kept.phase == Phase::clear || kept.mode < mode) {
        const auto mailed = desk.latest.find({job.uid(), mail_in(mode)});
        if (mailed != desk.latest.end() && now - mailed->second < policy.mail.digest_interval) return std::nullopt;
        return PolicyAction::warn;
    }
    if (kept.phase == Phase::told || kept.phase == Phase::spared) return std::nullopt;
    // By two clocks, so that neither a step of one nor a backlog of readings can shorten the grace.
    if (counted < (has_signal(kept.phase) ? policy.signal_wait : rule.grace) || now - kept.told_at < rule.grace)
        return std::nullopt;
    if (mode != PolicyMode::enforce) return PolicyAction::would_cancel;
    if (policy.signal.empty() || kept.phase == Phase::signalled || kept.phase == Phase::cancelled)
        return PolicyAction::cancel;
    if (kept.phase == Phase::signalling) return PolicyAction::signal;
    // A second signal could end the checkpoint that the first began.
    const bool was_signalled = std::any_of(job.cases.begin(), job.cases.end(),
                                           [](const OpenCase& other) { return has_signal(other.phase_on_record()); });
    return was_signalled ? std::nullopt : std::optional{PolicyAction::signal};
}

bool is_current(const JobCases& job, const OpenCase& open) {
    return job.clock && *job.clock - open.last.end <= 2 * job.watch.tick() + 1s && !job.job.is_exempt_at(*job.clock);
}

void keep_within_limit(Decisions& decisions, const Desk& desk, const Policy& policy, WallTime now) {
    std::set<std::uint32_t> users;
    for (const Decision& decision : decisions.all) {
        if (decision.harms()) users.insert(decision.job->uid());
    }
    if (users.empty()) return;
    for (const auto& [who, time] : desk.latest) {
        if (who.second == Contact::cancelled && now - time < limit_period) users.insert(who.first);
    }
    if (std::ssize(users) <= policy.max_users_per_hour) return;
    decisions.users_over_limit = users.size();
    for (Decision& decision : decisions.all) {
        if (decision.harms()) decision.action = PolicyAction::would_cancel;
        decision.mode = std::min(decision.mode, PolicyMode::noop);
    }
}

}  // namespace

void OpenCase::follow(const Tick& tick, Duration length) {
    last = tick;
    if (tick.end <= kept.judged_until) return;
    kept.judged_until = tick.end;
    if (kept.phase == Phase::cancelled && tick.standing == Standing::unknown) {
        // Its readings fail as it dies. If the hub died before its scancel, the next waits a whole grace.
        kept.counted = {};
    } else if (tick.standing <= Standing::unknown) {
        counted_when_low.reset();
        if (kept.phase == Phase::clear) return;
        cleared_from = std::exchange(kept.phase, Phase::clear);
        cleared_by = tick;
    } else if (tick.standing >= Standing::stirring && kept.phase > Phase::told &&
               tick.end - length >= kept.counted_from) {
        kept.counted += length;
    }
    if (tick.standing == Standing::low) counted_when_low = kept.counted;
}

JobCases::JobCases(PolicyJob facts, std::vector<PolicyRule> rules, std::chrono::seconds tick)
    : job{std::move(facts)}, watch{std::move(rules), tick} {
    for (const PolicyRule& rule : watch.rules()) cases.push_back({{rule.name, rule.terms()}});
}

void JobCases::advance(const std::vector<HeldNode>& nodes, const ReadSeries& read, WallTime until) {
    read_until = std::max(read_until, until);
    watch.advance(job, nodes, read, until,
                  [&](std::size_t rule, const Tick& tick) { cases[rule].follow(tick, watch.tick()); });
}

void JobCases::set_clock(WallTime time) {
    clock = time;
    for (OpenCase& each : cases) {
        if (each.kept.phase != Phase::told) continue;
        each.kept.phase = Phase::warned;
        each.kept.counted_from = time;
    }
}

bool needs_clock(const JobCases& job, const Desk& desk, const Policy& policy, WallTime now) {
    for (std::size_t rule = 0; rule < job.cases.size(); ++rule) {
        const OpenCase& open = job.cases[rule];
        if (open.kept.phase == Phase::told || open.may_be_cleared_by_its_end()) return true;
        // One that stirred in its last batch may be low by now.
        if (open.last.standing >= Standing::stirring && action_due(job, rule, open.kept.counted, desk, policy, now))
            return true;
    }
    return false;
}

bool was_missed(const JobCases& job, const Desk& desk, const Policy& policy, WallTime now) {
    for (std::size_t rule = 0; rule < job.cases.size(); ++rule) {
        const OpenCase& open = job.cases[rule];
        if (open.last.standing == Standing::stirring && open.counted_when_low &&
            action_due(job, rule, *open.counted_when_low, desk, policy, now))
            return true;
    }
    return false;
}

Decisions decide(const std::vector<JobCases*>& jobs, const Desk& desk, const Policy& policy, WallTime now) {
    Decisions decisions;
    for (JobCases* job : jobs) {
        bool is_taken = false;
        for (std::size_t rule = 0; rule < job->cases.size(); ++rule) {
            const OpenCase& open = job->cases[rule];
            if (open.cleared_by && (job->clock || !open.may_be_cleared_by_its_end()))
                decisions.all.push_back({job, rule, PolicyAction::clear, open.kept.mode});
            if (open.cleared_by || open.last.standing != Standing::low || !is_current(*job, open)) continue;
            const auto action = action_due(*job, rule, open.kept.counted, desk, policy, now);
            if (!action) continue;
            const Decision decision{job, rule, *action, mode_now(job->watch.rules()[rule], desk)};
            if (!decision.harms() || !std::exchange(is_taken, true)) decisions.all.push_back(decision);
        }
    }
    keep_within_limit(decisions, desk, policy, now);
    return decisions;
}

void resume(Desk& desk) {
    desk.paused = false;
    std::erase_if(desk.latest, [](const auto& entry) { return entry.first.second == Contact::cancelled; });
}

void note_done(const Decision& decision, Desk& desk, WallTime now) {
    OpenCase& open = decision.its_case();
    Case& kept = open.kept;
    if (decision.action == PolicyAction::clear) {
        open.cleared_by.reset();
        return;
    }
    open.counted_when_low.reset();
    kept.mode = decision.mode;
    kept.counted = {};
    kept.counted_from = decision.job->clock.value_or(kept.judged_until);
    if (decision.action == PolicyAction::warn) {
        kept.phase = Phase::told;
        kept.told_at = desk.latest[{decision.job->uid(), mail_in(decision.mode)}] = now;
    } else if (decision.harms()) {
        kept.phase = decision.action == PolicyAction::signal ? Phase::signalled : Phase::cancelled;
        desk.latest[{decision.job->uid(), Contact::cancelled}] = now;
    } else {
        kept.phase = Phase::spared;
    }
}

}  // namespace sjoule
