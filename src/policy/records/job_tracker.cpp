#include "policy/records/job_tracker.hpp"

#include <algorithm>
#include <span>

#include "core/model/ranges.hpp"
#include "store/database/damaged_jobs.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_jobs_in_a_read = 200;

void advance(TrackedJob& job, const AttemptSeries& series) {
    job.advance(series.nodes(), series.reader(job.watch.judged_until()), series.read_until());
}

// While a job completes, Slurm takes its nodes and CPUs from its record, and rules would seem no longer to apply.
bool is_over(const SlurmJob& job) {
    return is_final(job.state) || job.state == JobState::completing || job.state == JobState::stage_out;
}

}  // namespace

void JobTracker::Changes::close(const Key& key, AlertState state) {
    state.phase = Phase::clear;
    alerts.emplace_back(key, std::move(state));
}

void JobTracker::Changes::write(StoreWriter& store) const {
    for (const PolicyRecord& record : records) store.add(record);
    for (const auto& [key, state] : alerts) store.keep(key, state);
    for (const auto& [uid, kind, time] : contacts) store.keep_contact(uid, kind, time);
}

// With other rules the averages are made again from the job's start, and the alerts whose terms still hold carry over.
TrackedJob* JobTracker::track(const SlurmJob& slurm, std::vector<PolicyRule> rules, WallTime now, Changes& changes) {
    const Key key = key_of(slurm);
    const auto known = jobs_.find(key);
    if (known != jobs_.end() && known->second.watch.rules() == rules) return &known->second;
    std::vector<Alert> earlier;
    if (known != jobs_.end()) earlier = std::move(jobs_.extract(known).mapped().alerts);
    while (auto stored = before_restart_->extract(key)) earlier.push_back({std::move(stored.mapped())});

    TrackedJob fresh{{slurm, {}, {}}, std::move(rules), tick_};
    for (const Alert& old : earlier) {
        if (old.state.phase == Phase::clear && !old.cleared_by) continue;
        const auto same = std::find_if(fresh.alerts.begin(), fresh.alerts.end(), [&](const Alert& each) {
            return each.state.rule == old.state.rule && each.state.terms == old.state.terms;
        });
        if (same != fresh.alerts.end() && !old.cleared_by) {
            same->state = old.state;
            continue;
        }
        PolicyRecord& record = changes.records.emplace_back(PolicyRecord{now, PolicyAction::clear});
        record.name_job(slurm);
        record.rule = old.state.rule;
        record.mode = old.state.mode;
        record.outcome = "The rule has changed or no longer applies, and the warning is withdrawn.";
        changes.close(key, old.state);
    }
    return fresh.alerts.empty() ? nullptr : &jobs_.emplace(key, std::move(fresh)).first->second;
}

Result<> JobTracker::update_from_store(const Read& read, const Policy& policy, const Partitions& partitions,
                                       WallTime now, Changes& changes) {
    forget_clocks();
    std::vector<Exemption> exemptions;
    std::vector<RawJobId> unended;
    auto done = read([&](const StoreReader& store) {
        if (!before_restart_) before_restart_ = store.policy_cases();
        if (policy.rules.empty() && jobs_.empty() && before_restart_->empty()) return;
        exemptions = exemptions_in(store.policy_records(PolicyAction::exempt));
        unended = store.unended_jobs_by_node();
    });
    // One counts from the moment that it is given, though the job's clock may be behind the hub's.
    for (Exemption& exemption : exemptions) exemption.from = {};

    std::set<Key> running;
    Logins logins;
    const auto update = [&](const StoreReader& store, RawJobId raw_id) {
        for (const Attempt& attempt : started_attempts(store, raw_id, logins)) {
            const SlurmJob& slurm = *attempt.slurm;
            if (is_over(slurm)) continue;
            running.insert(key_of(slurm));
            TrackedJob* job = track(slurm, rules_for(slurm, policy, partitions), now, changes);
            if (job == nullptr) continue;
            job->job = policy_job(slurm, policy.exempt, exemptions);
            advance(*job, AttemptSeries{store, attempt});
        }
    };
    for (std::span<const RawJobId> rest = unended; done && !rest.empty();) {
        const auto some = rest.first(std::min(rest.size(), most_jobs_in_a_read));
        rest = rest.subspan(some.size());
        done = read([&](const StoreReader& store) {
            for (const RawJobId raw_id : some) update(store, raw_id);
        });
    }
    return done.map([&] { forget_all_but(running, changes); });
}

void JobTracker::forget_all_but(const std::set<Key>& running, Changes& changes) {
    // The alerts of jobs that were signalled or cancelled are left for stopped_jobs().
    for (const auto& [key, state] : std::exchange(*before_restart_, {})) {
        if (!is_stopped(state.phase)) changes.close(key, state);
    }
    std::erase_if(jobs_, [&](const auto& entry) {
        if (running.contains(entry.first)) return false;
        for (const Alert& alert : entry.second.alerts) {
            const Phase phase = alert.phase_on_record();
            if (phase != Phase::clear && !is_stopped(phase)) changes.close(entry.first, alert.state);
        }
        return true;
    });
}

void JobTracker::update_from_nodes(const StoreReader& store, const std::vector<UsageUpdate>& answers,
                                   Changes& changes) {
    std::multimap<RawJobId, const UsageUpdate*> by_job;
    for (const UsageUpdate& answer : answers) by_job.emplace(answer.usage.identity.raw_id, &answer);
    Logins logins;
    for (auto next = by_job.begin(); next != by_job.end(); next = by_job.upper_bound(next->first)) {
        for (const Attempt& attempt : started_attempts(store, next->first, logins)) {
            const auto tracked = jobs_.find(key_of(*attempt.slurm));
            if (tracked == jobs_.end()) continue;
            auto& [key, job] = *tracked;
            AttemptSeries series{store, attempt};
            const auto clock = series.add_live(by_job);
            if (!clock) continue;
            advance(job, series);
            if (!damage_to(store, attempt).empty()) continue;
            job.set_clock(*clock);
            for (const Alert& alert : job.alerts) {
                if (alert.state.phase == Phase::warned && alert.state.counted_from == clock)
                    changes.alerts.emplace_back(key, alert.state);
            }
        }
    }
}

void JobTracker::forget_clocks() {
    for (auto& [key, job] : jobs_) job.clock.reset();
}

std::vector<TrackedJob*> JobTracker::jobs() {
    return to_vector(jobs_, [](auto& entry) { return &entry.second; });
}

}  // namespace sjoule
