#include "policy/records/job_tracker.hpp"

#include <algorithm>

#include "policy/records/judged_attempt.hpp"
#include "store/database/damaged_jobs.hpp"

namespace sjoule {
namespace {

void advance(JobCases& job, const AttemptSeries& series) {
    job.advance(series.nodes(), series.reader(job.watch.judged_until()), series.read_until());
}

// While a job completes, Slurm takes its nodes and CPUs from its record, and rules would seem no longer to apply.
bool is_over(const SlurmJob& job) {
    return is_final_state(job.state) || job.state == "COMPLETING" || job.state == "STAGE_OUT";
}

}  // namespace

void Docket::Changes::close(const Key& key, Case kept) {
    kept.phase = Phase::clear;
    cases.emplace_back(key, std::move(kept));
}

void Docket::Changes::write(StoreWriter& store) const {
    for (const PolicyRecord& record : records) store.add(record);
    for (const auto& [key, kept] : cases) store.keep(key, kept);
    for (const auto& [uid, kind, time] : contacts) store.keep_contact(uid, kind, time);
}

// With other rules the averages are made again from the job's start, and the cases whose terms still hold carry over.
JobCases* Docket::take_up(const SlurmJob& slurm, std::vector<PolicyRule> rules, WallTime now, Changes& changes) {
    const Key key = key_of(slurm);
    const auto known = jobs_.find(key);
    if (known != jobs_.end() && known->second.watch.rules() == rules) return &known->second;
    std::vector<OpenCase> earlier;
    if (known != jobs_.end()) earlier = std::move(jobs_.extract(known).mapped().cases);
    while (auto stored = before_restart_->extract(key)) earlier.push_back({std::move(stored.mapped())});

    JobCases fresh{{slurm, {}, {}}, std::move(rules), tick_};
    for (const OpenCase& old : earlier) {
        if (old.kept.phase == Phase::clear && !old.cleared_by) continue;
        const auto same = std::find_if(fresh.cases.begin(), fresh.cases.end(), [&](const OpenCase& each) {
            return each.kept.rule == old.kept.rule && each.kept.terms == old.kept.terms;
        });
        if (same != fresh.cases.end() && !old.cleared_by) {
            same->kept = old.kept;
            continue;
        }
        PolicyRecord& record = changes.records.emplace_back(PolicyRecord{now, PolicyAction::clear});
        record.name_job(slurm);
        record.rule = old.kept.rule;
        record.mode = old.kept.mode;
        record.outcome = "The rule has changed or no longer applies, and the warning is withdrawn.";
        changes.close(key, old.kept);
    }
    return fresh.cases.empty() ? nullptr : &jobs_.emplace(key, std::move(fresh)).first->second;
}

void Docket::follow_store(const StoreReader& store, const Policy& policy, const Partitions& partitions, WallTime now,
                          Changes& changes) {
    if (!before_restart_) before_restart_ = store.policy_cases();
    if (policy.rules.empty() && jobs_.empty() && before_restart_->empty()) return;
    std::vector<Exemption> exemptions = exemptions_in(store.policy_records(PolicyAction::exempt));
    // One counts from the moment that it is given, though the job's clock may be behind the hub's.
    for (Exemption& exemption : exemptions) exemption.from = {};

    std::set<Key> running;
    for (const RawJobId raw_id : store.unended_jobs()) {
        for (const Attempt& attempt : started_attempts(store, raw_id)) {
            const SlurmJob& slurm = *attempt.slurm;
            if (is_over(slurm)) continue;
            running.insert(key_of(slurm));
            JobCases* job = take_up(slurm, rules_for(slurm, policy, partitions), now, changes);
            if (job == nullptr) continue;
            job->job = policy_job(slurm, policy.exempt, exemptions);
            job->clock.reset();
            advance(*job, AttemptSeries{store, attempt});
        }
    }
    // The cases of jobs that were signalled or cancelled are left for stopped_jobs().
    for (const auto& [key, kept] : std::exchange(*before_restart_, {})) {
        if (!is_harmed(kept.phase)) changes.close(key, kept);
    }
    std::erase_if(jobs_, [&](const auto& entry) {
        if (running.contains(entry.first)) return false;
        for (const OpenCase& open : entry.second.cases) {
            const Phase phase = open.phase_on_record();
            if (phase != Phase::clear && !is_harmed(phase)) changes.close(entry.first, open.kept);
        }
        return true;
    });
}

void Docket::follow_nodes(const StoreReader& store, const std::vector<UsageUpdate>& answers, Changes& changes) {
    std::multimap<RawJobId, const UsageUpdate*> by_job;
    for (const UsageUpdate& answer : answers) by_job.emplace(answer.usage.identity.raw_id, &answer);
    for (auto& [key, job] : jobs_) {
        job.clock.reset();
        if (!by_job.contains(key.first)) continue;
        for (const Attempt& attempt : started_attempts(store, key.first)) {
            if (attempt.slurm->submit != key.second) continue;
            AttemptSeries series{store, attempt};
            const auto clock = series.add_live(by_job);
            if (!clock) continue;
            advance(job, series);
            if (!damage_to(store, attempt).empty()) continue;
            job.set_clock(*clock);
            for (const OpenCase& open : job.cases) {
                if (open.kept.phase == Phase::warned && open.kept.counted_from == clock)
                    changes.cases.emplace_back(key, open.kept);
            }
        }
    }
}

std::vector<JobCases*> Docket::jobs() {
    std::vector<JobCases*> all;
    all.reserve(jobs_.size());
    for (auto& [key, job] : jobs_) all.push_back(&job);
    return all;
}

}  // namespace sjoule
