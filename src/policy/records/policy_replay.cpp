#include "policy/records/policy_replay.hpp"

#include <algorithm>
#include <list>

#include "core/model/ranges.hpp"
#include "jobs/merge/figures.hpp"
#include "policy/decision/replay.hpp"
#include "policy/decision/wording.hpp"
#include "policy/records/job_tracker.hpp"
#include "policy/records/judged_attempt.hpp"

namespace sjoule {
namespace {

// Of the time that a replay takes. The rest is for the second reading of the jobs that were warned.
constexpr double share_of_judging = 0.8;

// One policy that is tried.
struct Trial {
    Policy policy;
    ReplayTotals totals;
    std::list<PastJob> jobs{};
    std::vector<PastDecision> decisions{};
    std::vector<ReplayedDecision> rows{};  // One for each decision.
};

bool ends_job(const PastDecision& past) {
    return past.job != nullptr && (past.decision.stops_job() || past.decision.action == PolicyAction::would_cancel);
}

// What is read of an attempt before its series.
struct PastAttempt {
    Attempt attempt;
    std::vector<HeldNode> nodes{};  // They point into the attempt.
    WallTime read_until{};
};

class Replayer {
public:
    explicit Replayer(const ReplayQuery& question) : question_{question} {
        if (question.thresholds.empty()) trials_.push_back({question.policy, {}});
        for (const double threshold : question.thresholds) {
            PolicyRule& rule = trials_.emplace_back(Trial{question.policy, {threshold}}).policy.rules.at(0);
            rule.threshold = threshold;
            rule.watts_by_model.clear();
        }
    }

    std::vector<RawJobId> begin(const StoreReader& store) {
        exemptions_ = exemptions_in(store.policy_records(PolicyAction::exempt));
        for (const PolicyRecord& record : store.policy_records(PolicyAction::resume)) resumes_.push_back(record.time);
        return store.jobs_that_ran(question_.since, question_.until);
    }

    // Those of that job that a rule applies to, and that have readings.
    [[nodiscard]] std::list<PastAttempt> attempts_of(const StoreReader& store, RawJobId id) const {
        std::list<PastAttempt> found;
        for (Attempt& attempt : started_attempts(store, id)) {
            if (attempt.parts.empty() || attempt.end() < question_.since ||
                rules_for(*attempt.slurm, question_.policy, question_.partitions).empty())
                continue;
            PastAttempt& past = found.emplace_back(PastAttempt{std::move(attempt)});
            const AttemptSeries series{store, past.attempt};
            past.nodes = series.nodes();
            past.read_until = series.read_until();
        }
        return found;
    }

    // Its series are read once for all of the trials.
    void judge(const PastAttempt& found, PastSeries& series) {
        const PolicyJob job = policy_job(*found.attempt.slurm, question_.policy.exempt, exemptions_);
        std::vector<PolicyRule> all_rules;
        std::vector<std::pair<PastJob*, std::size_t>> owners;
        for (Trial& trial : trials_) {
            const std::vector<PolicyRule> rules = rules_for(job.slurm, trial.policy, question_.partitions);
            PastJob& past = trial.jobs.emplace_back(job, rules, question_.tick);
            for (std::size_t rule = 0; rule < rules.size(); ++rule) owners.emplace_back(&past, rule);
            all_rules.insert(all_rules.end(), rules.begin(), rules.end());
        }
        WallTime until = std::min(found.read_until, question_.until);
        // Readings go on until the epilog, and those of a job that is being killed must withdraw no warning.
        if (is_final(job.slurm.state)) until = std::min(until, job.slurm.end.value_or(until));
        JobWatch watch{all_rules, question_.tick};
        series.advance(watch, job, until,
                       [&](std::size_t rule, const Tick& tick) { owners[rule].first->add(owners[rule].second, tick); });
        for (Trial& trial : trials_) {
            ++trial.totals.jobs_judged;
            if (!trial.jobs.back().was_ever_low()) trial.jobs.pop_back();
        }
    }

    // Gives the jobs about which something was decided.
    std::vector<RawJobId> decide() {
        std::set<RawJobId> ids;
        for (Trial& trial : trials_) {
            trial.decisions = replay(to_vector(trial.jobs, pointer_to), trial.policy, question_.since, resumes_);
            trial.rows.resize(trial.decisions.size());
            for (std::size_t i = 0; i < trial.decisions.size(); ++i) {
                const PastDecision& past = trial.decisions[i];
                if (past.job == nullptr) {
                    trial.rows[i].record = pause_record(past.users_over_limit, trial.policy, past.time);
                    continue;
                }
                const JobTracker::Key key = JobTracker::key_of(past.decision.job->job.slurm);
                decided_[key][&trial].push_back(i);
                ids.insert(key.first);
            }
        }
        return {ids.begin(), ids.end()};
    }

    // The evidence and what was freed take a second reading, since keeping every tick of every job would take too much
    // memory.
    void explain(const PastAttempt& found, PastSeries& series) {
        std::vector<std::pair<Trial*, std::size_t>> endings;
        std::vector<WallTime> times;
        WallTime end;
        for (const auto& [trial, places] : decided_[JobTracker::key_of(*found.attempt.slurm)]) {
            if (question_.thresholds.empty()) add_records(*trial, places, series);
            const auto ending = std::find_if(places.begin(), places.end(),
                                             [&, its = trial](std::size_t i) { return ends_job(its->decisions[i]); });
            if (ending == places.end()) continue;
            endings.emplace_back(trial, *ending);
            times.push_back(trial->decisions[*ending].time);
            end = trial->decisions[*ending].job->end();
        }
        const std::vector<double> joules = series.joules_after(times, end);
        for (std::size_t i = 0; i < endings.size(); ++i) {
            const auto [trial, place] = endings[i];
            add_freed(trial->rows[place], trial->decisions[place], series.nodes(), joules[i]);
        }
    }

    ReplayReport finish() && {
        ReplayReport report;
        for (Trial& trial : trials_) report.totals.push_back(add_up(trial));
        if (question_.thresholds.empty()) report.decisions = std::move(trials_.front().rows);
        return report;
    }

private:
    static void add_freed(ReplayedDecision& row, const PastDecision& past, const std::vector<HeldNode>& nodes,
                          double joules) {
        double gpus = 0;
        Quality weakest = Quality::measured;
        for (const HeldNode& node : nodes) {
            for (const GpuUsage& gpu : node.gpus) gpus += gpu.share;
            for (const Quality quality : {Quality::apportioned, Quality::estimated}) {
                if (node.parts.back()->energy.by_quality.at(index_of(quality))) weakest = std::max(weakest, quality);
            }
        }
        row.freed_gpu_hours = rounded(gpus * to_seconds(past.job->run_time_after(past.time)) / 3600, 6);
        row.freed_kwh = rounded(joules / joules_per_kwh, 7);
        row.quality = weakest;
        row.later_busy = past.job->was_fine_after(past.decision.rule, past.time);
    }

    void add_records(Trial& trial, const std::vector<std::size_t>& places, PastSeries& series) const {
        TrackedJob& job = *trial.decisions[places.front()].decision.job;
        auto next = places.begin();
        series.advance(
            job.watch, job.job, trial.decisions[places.back()].time, [&](std::size_t rule, const Tick& tick) {
                job.alerts[rule].cleared_by = job.alerts[rule].last = tick;
                for (; rule + 1 == job.alerts.size() && next != places.end() && trial.decisions[*next].time <= tick.end;
                     ++next)
                    trial.rows[*next].record =
                        record_of(trial.decisions[*next].decision, trial.policy, tick.end, question_.zone);
            });
    }

    static ReplayTotals add_up(const Trial& trial) {
        ReplayTotals totals = trial.totals;
        std::set<const PastJob*> warned;
        std::set<std::uint32_t> users_warned;
        std::set<std::uint32_t> users_cancelled;
        std::map<std::uint32_t, WallTime> in_last_hour;
        for (std::size_t i = 0; i < trial.rows.size(); ++i) {
            const PastDecision& past = trial.decisions[i];
            const ReplayedDecision& row = trial.rows[i];
            if (past.job != nullptr && past.decision.action == PolicyAction::warn && warned.insert(past.job).second) {
                users_warned.insert(past.decision.job->uid());
                if (past.job->was_fine_after(past.decision.rule, past.time)) ++totals.warned_later_busy;
            }
            if (!row.later_busy) continue;
            ++totals.jobs_cancelled;
            // As if every rule were enforced, and each pause ended at once.
            std::erase_if(in_last_hour, [&](const auto& entry) { return past.time - entry.second >= 1h; });
            in_last_hour[past.decision.job->uid()] = past.time;
            if (std::ssize(in_last_hour) > trial.policy.max_users_per_hour) {
                ++totals.pauses;
                in_last_hour.clear();
            }
            users_cancelled.insert(past.decision.job->uid());
            totals.freed_gpu_hours = rounded(totals.freed_gpu_hours + row.freed_gpu_hours.value_or(0), 6);
            totals.freed_kwh = rounded(totals.freed_kwh + row.freed_kwh.value_or(0), 7);
            if (totals.quality != Quality::estimated && (!totals.quality || row.quality != Quality::measured))
                totals.quality = row.quality;
            if (*row.later_busy) ++totals.cancelled_later_busy;
        }
        totals.jobs_warned = std::ssize(warned);
        totals.users_warned = std::ssize(users_warned);
        totals.users_cancelled = std::ssize(users_cancelled);
        return totals;
    }

    const ReplayQuery& question_;
    std::list<Trial> trials_;
    std::vector<Exemption> exemptions_;
    std::vector<WallTime> resumes_;
    std::map<JobTracker::Key, std::map<Trial*, std::vector<std::size_t>>> decided_;
};

}  // namespace

Result<ReplayReport> replay_history(const ReplayQuery& question, const ReadStore& read, const TellShare& tell_share) {
    Replayer replayer{question};
    // A stage takes the work from the share `from` to the share `to`.
    const auto run_stage = [&](auto stage, const std::vector<RawJobId>& ids, double from, double to) -> Result<> {
        double done = from;
        for (std::size_t i = 0; i < ids.size(); ++i) {
            const auto tell_of_job = [&](double share) {
                done = std::max(
                    done, from + (to - from) * (static_cast<double>(i) + share) / static_cast<double>(ids.size()));
                tell_share(done);
            };
            std::list<PastAttempt> attempts;
            if (auto found = read([&](const StoreReader& store) { attempts = replayer.attempts_of(store, ids[i]); });
                !found)
                return found;
            for (PastAttempt& attempt : attempts) {
                PastSeries series{read, std::move(attempt.nodes), question.tick, tell_of_job};
                std::invoke(stage, replayer, attempt, series);
                if (!series.status()) return series.status();
            }
            tell_of_job(1);
        }
        return {};
    };
    std::vector<RawJobId> ids;
    return read([&](const StoreReader& store) { ids = replayer.begin(store); })
        .and_then([&] { return run_stage(&Replayer::judge, ids, 0, share_of_judging); })
        .and_then([&] { return run_stage(&Replayer::explain, replayer.decide(), share_of_judging, 1); })
        .map([&] { return std::move(replayer).finish(); });
}

}  // namespace sjoule
