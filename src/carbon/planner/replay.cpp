#include "carbon/planner/replay.hpp"

#include <algorithm>
#include <random>

#include "carbon/planner/backfill.hpp"
#include "carbon/planner/cleanest_start.hpp"
#include "carbon/planner/expectations.hpp"
#include "carbon/planner/forecast_error.hpp"
#include "carbon/planner/recent_load.hpp"

namespace sjoule {
namespace {

// The hub plans twice a minute, which would take too long here. So a round also plans the jobs that are submitted
// before the next one, and a job that the planner leaves alone loses no time.
constexpr auto between_rounds = 15min;
// The hub too does not renew its expectations in every round.
constexpr auto between_estimates = 1h;

JobKind kind_in_trace(const TraceJob& job) { return {job.user, job.name, job.limit.count(), job.size, 0}; }

std::vector<bool> choose_flexible(std::size_t count, const Scenario& scenario) {
    std::mt19937_64 random{scenario.seed};
    std::vector<bool> flexible(count);
    for (auto&& each : flexible) each = static_cast<double>(random() >> 11U) * 0x1p-53 < scenario.flexible_share;
    return flexible;
}

double unit_seconds_of(const TraceJob& job) { return static_cast<double>(job.size) * to_seconds(job.run); }

// The hub's history of a partition. A trace has no past, so its first weeks stand in until as much has been replayed.
class TraceHistory {
public:
    TraceHistory(const std::vector<TraceJob>& jobs, std::int64_t size)
        : size_{.cpus = size}, first_{jobs.front().submit} {
        PastWork opening{.first_start = first_};
        for (const TraceJob& job : jobs) {
            if (job.submit < first_ + history_reach) opening.cpu_seconds += unit_seconds_of(job);
        }
        opening_share_ = opening.share_of(size_, jobs.back().submit);
    }

    void add(const TraceJob& job, WallTime end) {
        unit_seconds_ += ended_.emplace_back(end, unit_seconds_of(job)).second;
    }

    double share_at(WallTime now) {
        if (now < first_ + history_reach) return opening_share_;
        for (; !ended_.empty() && ended_.front().first < now - history_reach; ended_.pop_front())
            unit_seconds_ -= ended_.front().second;
        return PastWork{.cpu_seconds = unit_seconds_, .first_start = first_}.share_of(size_, now);
    }

private:
    PartitionSize size_;
    WallTime first_;
    double opening_share_ = 0;
    std::deque<std::pair<WallTime, double>> ended_;
    double unit_seconds_ = 0;
};

// One strategy on a cluster that has its limits.
class Replay {
public:
    Replay(const std::vector<TraceJob>& jobs, const IntensitySeries& truth, const Scenario& scenario, Strategy strategy)
        : jobs_{jobs},
          flexible_{choose_flexible(jobs.size(), scenario)},
          scenario_{scenario},
          strategy_{strategy},
          cluster_{jobs, scenario.size, powers_down(strategy) ? scenario.power_down : std::nullopt},
          forecaster_{truth, scenario.forecast_error, scenario.seed},
          history_{jobs, scenario.size} {
        double units = 0;
        for (const TraceJob& job : jobs) {
            watts_per_unit_ += job.watts;
            units += static_cast<double>(job.size);
        }
        watts_per_unit_ /= units;
    }

    Schedule run(const OnProgress& on_progress) && {
        std::size_t next = 0;
        WallTime now = jobs_.front().submit - jobs_.front().submit.time_since_epoch() % between_rounds;
        for (; next < jobs_.size() || !waiting_.empty() || !due_.empty(); now += between_rounds) {
            const WallTime end = now + between_rounds;
            for (; next < jobs_.size() && jobs_[next].submit < end; ++next) submit(next);
            if (is_planned()) plan(now);
            while (!due_.empty() && due_.begin()->first <= end) {
                const auto [time, job] = due_.extract(due_.begin()).value();
                cluster_.make_eligible(job, time);
            }
            cluster_.run_until(end);
            on_progress(static_cast<double>(next) / static_cast<double>(jobs_.size()));
            if (delays_jobs(strategy_)) learn(cluster_.take_ended());
        }
        cluster_.run_until(WallTime::max());
        return {cluster_.starts(), cluster_.take_off_spans()};
    }

private:
    [[nodiscard]] bool is_planned() const { return delays_jobs(strategy_) && strategy_ != Strategy::each_for_itself; }
    [[nodiscard]] double share_of(std::int64_t units) const {
        return static_cast<double>(units) / static_cast<double>(scenario_.size);
    }

    void learn(const std::vector<std::size_t>& ended) {
        for (const std::size_t place : ended) {
            const TraceJob& job = jobs_[place];
            const double seconds = to_seconds(job.run);
            expectations_.learn(kind_in_trace(job), seconds, job.watts * seconds);
            history_.add(job, cluster_.starts()[place] + job.run);
        }
    }

    void submit(std::size_t place) {
        const TraceJob& job = jobs_[place];
        const WallTime latest = job.submit + scenario_.allowance;
        WallTime start = job.submit;
        if (flexible_[place] && is_planned()) {
            waiting_.push_back(place);
            flexible_jobs_.push_back({latest, {}});
            return;
        }
        if (flexible_[place] && strategy_ == Strategy::each_for_itself) {
            const auto run = std::chrono::ceil<std::chrono::seconds>(expectations_.run(kind_in_trace(job)));
            if (const auto best = cleanest_start(forecaster_.at(start), start, latest, run)) start = best->start;
        }
        due_.emplace(start, place);
    }

    PartitionLoad load_at(WallTime now) {
        PartitionLoad load;
        LoadSample sample{.past = history_.share_at(now)};
        for (const auto& [end, place] : cluster_.running()) {
            const TraceJob& job = jobs_[place];
            const double share = share_of(job.size);
            const Duration rest = expectations_.rest_of_run(kind_in_trace(job), now - cluster_.starts()[place]);
            load.running.push_back({share, now + std::chrono::ceil<std::chrono::seconds>(rest), flexible_[place]});
            sample.running += share;
            if (!flexible_[place]) sample.ordinary += share;
        }
        for (const std::size_t place : cluster_.queue()) {
            const double share = share_of(jobs_[place].size);
            const ExpectedDemand job = expectations_.demand(kind_in_trace(jobs_[place]), share, 0);
            load.backlog_share_seconds += job.share * to_seconds(job.run);
            sample.queued += share;
        }
        if (strategy_ == Strategy::planner_power_down) sample.off = share_of(cluster_.units_off(now));
        recent_.observe(sample, now, load);
        return load;
    }

    void plan(WallTime now) {
        const bool estimates_anew = now.time_since_epoch() % between_estimates == 0s;
        for (std::size_t i = 0; i < waiting_.size(); ++i) {
            if (flexible_jobs_[i].planned && !estimates_anew) continue;
            const TraceJob& job = jobs_[waiting_[i]];
            flexible_jobs_[i].demand = expectations_.demand(kind_in_trace(job), share_of(job.size),
                                                            watts_per_unit_ * static_cast<double>(job.size));
        }
        const auto placements = plan_starts(flexible_jobs_, load_at(now), forecaster_.at(now), now, scenario_.terms);
        std::size_t kept = 0;
        for (std::size_t i = 0; i < placements.size(); ++i) {
            if (placements[i].start <= now + between_rounds) {
                due_.emplace(std::max(placements[i].start, jobs_[waiting_[i]].submit), waiting_[i]);
                continue;
            }
            waiting_[kept] = waiting_[i];
            flexible_jobs_[kept] = flexible_jobs_[i];
            flexible_jobs_[kept++].planned = placements[i].start;
        }
        waiting_.resize(kept);
        flexible_jobs_.resize(kept);
    }

    const std::vector<TraceJob>& jobs_;
    const std::vector<bool> flexible_;
    const Scenario& scenario_;
    const Strategy strategy_;
    BackfillCluster cluster_;
    NoisyForecaster forecaster_;
    Expectations expectations_;
    TraceHistory history_;
    RecentLoad recent_;
    double watts_per_unit_ = 0;
    std::vector<std::size_t> waiting_;
    std::vector<FlexibleJob> flexible_jobs_;          // Of those that wait.
    std::set<std::pair<WallTime, std::size_t>> due_;  // Those that will not be moved again.
};

std::vector<WallTime> ideal_starts(const std::vector<TraceJob>& jobs, const std::vector<bool>& flexible,
                                   const IntensitySeries& truth, std::chrono::seconds allowance) {
    std::vector<WallTime> starts;
    for (const TraceJob& job : jobs) {
        const auto best =
            flexible[starts.size()] ? cleanest_start(truth, job.submit, job.submit + allowance, job.run) : std::nullopt;
        starts.push_back(best ? best->start : job.submit);
    }
    return starts;
}

}  // namespace

Schedule replay_jobs(const std::vector<TraceJob>& jobs, const IntensitySeries& truth, const Scenario& scenario,
                     Strategy strategy, const OnProgress& on_progress) {
    if (strategy != Strategy::bound) return Replay{jobs, truth, scenario, strategy}.run(on_progress);
    return {ideal_starts(jobs, choose_flexible(jobs.size(), scenario), truth, scenario.allowance)};
}

}  // namespace sjoule
