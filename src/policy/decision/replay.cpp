#include "policy/decision/replay.hpp"

#include <algorithm>
#include <unordered_map>

namespace sjoule {

PastJob::PastJob(PolicyJob job, std::vector<PolicyRule> rules, std::chrono::seconds tick)
    : tracked_{std::move(job), std::move(rules), tick}, by_rule_(tracked_.alerts.size()) {
    tracked_.job.slurm.state = JobState::running;
}

void PastJob::add(std::size_t rule, const Tick& tick) {
    static_assert(rule_status_names.size() <= 8, "A run has three bits for its status.");
    Statuses& statuses = by_rule_.at(rule);
    std::vector<Run>& runs = statuses.runs;
    if (runs.empty()) statuses.start = statuses.entered_until = tick.end - tracked_.watch.tick();
    if (runs.empty() || RuleStatus{runs.back().status} != tick.status || runs.back().ticks == Run::most_ticks)
        runs.emplace_back().status = static_cast<unsigned>(tick.status) & 7U;
    ++runs.back().ticks;
    end_ = tick.end;
    if (tick.status == RuleStatus::fine) statuses.last_fine = tick.end;
    if (tick.status == RuleStatus::low && !first_low_) first_low_ = tick.end;
}

bool PastJob::was_fine_after(std::size_t rule, WallTime time) const { return by_rule_.at(rule).last_fine > time; }

Duration PastJob::run_time_after(WallTime time) const {
    Duration total{};
    WallTime until = by_rule_.at(0).start;
    for (const Run run : by_rule_.at(0).runs) {
        until += int{run.ticks} * tracked_.watch.tick();
        if (until <= time) continue;
        if (RuleStatus{run.status} != RuleStatus::suspended) total += until - time;
        time = until;
    }
    return total;
}

void PastJob::advance_to(WallTime time) {
    const std::chrono::seconds tick = tracked_.watch.tick();
    for (std::size_t rule = 0; rule < by_rule_.size(); ++rule) {
        Statuses& statuses = by_rule_[rule];
        while (statuses.entered == 0 || statuses.entered_until < time)
            statuses.entered_until += int{statuses.runs.at(statuses.entered++).ticks} * tick;
        tracked_.alerts[rule].follow({time, NAN, NAN, -1, RuleStatus{statuses.runs[statuses.entered - 1].status}},
                                     tick);
    }
    tracked_.clock = time;
}

std::vector<PastDecision> replay(std::vector<PastJob*> jobs, const Policy& policy, WallTime since,
                                 std::vector<WallTime> resumes) {
    std::erase_if(jobs, [&](const PastJob* job) { return !job->was_ever_low() || job->end() < since; });
    std::stable_sort(jobs.begin(), jobs.end(), [](auto* a, auto* b) { return a->first_low() < b->first_low(); });
    std::vector<PastDecision> all;
    if (jobs.empty()) return all;
    const std::chrono::seconds tick = jobs.front()->tracked().watch.tick();
    std::unordered_map<const TrackedJob*, PastJob*> owners;
    std::vector<TrackedJob*> running;
    ThrottleState throttle;
    auto next = jobs.begin();
    for (WallTime now = since - since.time_since_epoch() % tick + tick; next != jobs.end() || !running.empty();
         now += tick) {
        if (running.empty()) now = std::max(now, (*next)->first_low());
        for (; next != jobs.end() && (*next)->first_low() <= now; ++next) {
            running.push_back(&(*next)->tracked());
            owners[running.back()] = *next;
        }
        std::erase_if(running, [&](const TrackedJob* job) { return owners[job]->end() < now; });
        if (std::erase_if(resumes, [&](WallTime time) { return time <= now; }) > 0) resume(throttle);
        for (const TrackedJob* job : running) owners[job]->advance_to(now);

        const Decisions decisions = decide(running, throttle, policy, now);
        if (decisions.users_over_limit > 0) {
            throttle.paused = true;
            all.push_back({now, nullptr, {}, decisions.users_over_limit});
        }
        for (const Decision& decision : decisions.all) {
            all.push_back({now, owners[decision.job], decision});
            note_done(decision, throttle, now);
            decision.job->set_clock(now);
            if (decision.action == PolicyAction::cancel) std::erase(running, decision.job);
        }
    }
    return all;
}

}  // namespace sjoule
