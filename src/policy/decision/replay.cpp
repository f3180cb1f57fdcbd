#include "policy/decision/replay.hpp"

#include <algorithm>
#include <unordered_map>

namespace sjoule {

PastJob::PastJob(PolicyJob job, std::vector<PolicyRule> rules, std::chrono::seconds tick)
    : tracked_{std::move(job), std::move(rules), tick},
      runs_(tracked_.alerts.size()),
      next_run_(tracked_.alerts.size()) {
    tracked_.job.slurm.state = JobState::running;
}

void PastJob::add(std::size_t rule, const Tick& tick) {
    std::vector<Run>& runs = runs_.at(rule);
    if (runs.empty() || runs.back().status != tick.status) runs.push_back({tick.end, tick.status});
    runs.back().until = end_ = tick.end;
    if (tick.status == RuleStatus::low && !first_low_) first_low_ = tick.end;
}

bool PastJob::was_fine_after(std::size_t rule, WallTime time) const {
    return std::ranges::any_of(runs_.at(rule),
                               [&](const Run& run) { return run.until > time && run.status == RuleStatus::fine; });
}

Duration PastJob::run_time_after(WallTime time) const {
    Duration total{};
    for (const Run& run : runs_.at(0)) {
        if (run.until <= time) continue;
        if (run.status != RuleStatus::suspended) total += run.until - time;
        time = run.until;
    }
    return total;
}

void PastJob::advance_to(WallTime time) {
    for (std::size_t rule = 0; rule < runs_.size(); ++rule) {
        std::size_t& next = next_run_[rule];
        while (runs_[rule].at(next).until < time) ++next;
        tracked_.alerts[rule].follow({time, NAN, NAN, -1, runs_[rule][next].status}, tracked_.watch.tick());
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
