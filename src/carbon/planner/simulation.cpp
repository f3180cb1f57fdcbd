#include "carbon/planner/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "carbon/planner/backfill.hpp"
#include "carbon/planner/cleanest_start.hpp"
#include "carbon/planner/expectations.hpp"
#include "carbon/planner/forecast_error.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

// The hub plans twice a minute, so this adds to the planner's waits.
constexpr auto between_rounds = 15min;

JobKind kind_in_trace(const TraceJob& job) { return {job.user, job.name, job.limit.count(), job.size, 0}; }

std::vector<bool> choose_flexible(std::size_t count, const Scenario& scenario) {
    std::mt19937_64 random{scenario.seed};
    std::vector<bool> flexible(count);
    for (auto&& each : flexible) each = static_cast<double>(random() >> 11U) * 0x1p-53 < scenario.flexible_share;
    return flexible;
}

// One strategy on a cluster that has its limits. Each knows only the forecast, and the jobs that have ended.
class Replay {
public:
    Replay(const std::vector<TraceJob>& jobs, const std::vector<bool>& flexible, const IntensitySeries& truth,
           const Scenario& scenario)
        : jobs_{jobs},
          flexible_{flexible},
          scenario_{scenario},
          cluster_{jobs, scenario.size},
          forecaster_{truth, scenario.forecast_error, scenario.seed} {
        double units = 0;
        for (const TraceJob& job : jobs) {
            watts_per_unit_ += job.watts;
            units += static_cast<double>(job.size);
        }
        watts_per_unit_ /= units;
    }

    std::vector<WallTime> starts_under(Strategy strategy, const OnProgress& on_progress) && {
        std::size_t next = 0;
        WallTime now = jobs_.front().submit - jobs_.front().submit.time_since_epoch() % between_rounds;
        for (; next < jobs_.size() || !waiting_.empty() || !due_.empty(); now += between_rounds) {
            if (strategy == Strategy::planner) plan(now);
            const WallTime end = now + between_rounds;
            for (; next < jobs_.size() && jobs_[next].submit < end; ++next) submit(next, strategy);
            while (!due_.empty() && due_.begin()->first <= end) {
                const auto [time, job] = due_.extract(due_.begin()).value();
                cluster_.make_eligible(job, time);
            }
            cluster_.run_until(end);
            on_progress(static_cast<double>(next) / static_cast<double>(jobs_.size()));
            for (const std::size_t job : cluster_.take_ended()) {
                const double seconds = to_seconds(jobs_[job].run);
                expectations_.learn(kind_in_trace(jobs_[job]), seconds, jobs_[job].watts * seconds);
            }
        }
        cluster_.run_until(WallTime::max());
        return cluster_.starts();
    }

private:
    [[nodiscard]] double share_of(const TraceJob& job) const {
        return static_cast<double>(job.size) / static_cast<double>(scenario_.size);
    }

    void submit(std::size_t place, Strategy strategy) {
        const TraceJob& job = jobs_[place];
        const WallTime latest = job.submit + scenario_.allowance;
        const WallTime next_round = job.submit - job.submit.time_since_epoch() % between_rounds + between_rounds;
        WallTime start = job.submit;
        if (flexible_[place] && strategy == Strategy::planner && latest > next_round) {
            waiting_.push_back(place);
            flexible_jobs_.push_back({latest, {}});
            return;
        }
        if (flexible_[place] && strategy == Strategy::each_for_itself) {
            const auto run = std::chrono::ceil<std::chrono::seconds>(expectations_.run(kind_in_trace(job)));
            if (const auto best = cleanest_start(forecaster_.at(start), start, latest, run)) start = best->start;
        }
        due_.emplace(start, place);
    }

    PartitionLoad load_at(WallTime now) {
        PartitionLoad load;
        double ordinary = 0;
        double busy = 0;
        for (const auto& [end, place] : cluster_.running()) {
            const TraceJob& job = jobs_[place];
            const Duration rest = expectations_.rest_of_run(kind_in_trace(job), now - cluster_.starts()[place]);
            load.running.push_back(
                {share_of(job), now + std::chrono::ceil<std::chrono::seconds>(rest), flexible_[place]});
            busy += share_of(job);
            if (!flexible_[place]) ordinary += share_of(job);
        }
        for (const std::size_t place : cluster_.queue()) {
            const ExpectedDemand job = expectations_.demand(kind_in_trace(jobs_[place]), share_of(jobs_[place]), 0);
            load.backlog_share_seconds += job.share * to_seconds(job.run);
        }
        usual_.observe(ordinary, now);
        load.usual_share = usual_.value();
        usually_busy_.observe(busy, now);
        load.usual_busy_share = usually_busy_.value();
        return load;
    }

    void plan(WallTime now) {
        for (std::size_t i = 0; i < waiting_.size(); ++i) {
            const TraceJob& job = jobs_[waiting_[i]];
            flexible_jobs_[i].demand = expectations_.demand(kind_in_trace(job), share_of(job),
                                                            watts_per_unit_ * static_cast<double>(job.size));
        }
        const auto placements = plan_starts(flexible_jobs_, load_at(now), forecaster_.at(now), now, scenario_.terms);
        std::size_t kept = 0;
        for (std::size_t i = 0; i < placements.size(); ++i) {
            if (placements[i].start <= now + between_rounds) {
                due_.emplace(placements[i].start, waiting_[i]);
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
    const std::vector<bool>& flexible_;
    const Scenario& scenario_;
    BackfillCluster cluster_;
    NoisyForecaster forecaster_;
    Expectations expectations_;
    MovingAverage usual_;
    MovingAverage usually_busy_;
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

StrategyOutcome outcome_of(const std::vector<TraceJob>& jobs, const std::vector<WallTime>& starts,
                           const IntensitySeries& truth, const Scenario& scenario, WallTime end) {
    const WallTime first = jobs.front().submit;
    const WallTime last = jobs.back().submit;
    const auto grams_a_watt = [&](WallTime from, WallTime to) {
        return truth.over(from, to).mean * to_seconds(to - from) / joules_per_kwh * scenario.pue;
    };
    const auto size = static_cast<double>(scenario.size);
    StrategyOutcome outcome;
    outcome.cluster_grams = size * scenario.idle_watts * grams_a_watt(first, end);
    std::vector<double> waits;
    double unit_seconds = 0;
    for (const TraceJob& job : jobs) {
        const WallTime start = starts[waits.size()];
        const double grams = grams_a_watt(start, start + job.run);
        const auto units = static_cast<double>(job.size);
        outcome.job_grams += job.watts * grams;
        outcome.cluster_grams += (job.watts - units * scenario.idle_watts) * grams;
        unit_seconds += units * to_seconds(std::min(start + job.run, last) - std::min(start, last));
        outcome.mean_wait_seconds +=
            waits.emplace_back(to_seconds(start - job.submit)) / static_cast<double>(jobs.size());
    }
    std::sort(waits.begin(), waits.end());
    outcome.p95_wait_seconds = waits[(waits.size() * 95 + 99) / 100 - 1];
    if (last > first) outcome.utilization = unit_seconds / size / to_seconds(last - first);
    return outcome;
}

Result<> check_cover(const IntensitySeries& truth, WallTime from, WallTime to) {
    const WallTime known = truth.known_until(from);
    if (known >= to) return {};
    const std::string reach =
        truth.empty() ? ""
                      : fmt::format(" (they reach from {} to {})", format_timestamp(truth.slots().front().from),
                                    format_timestamp(truth.slots().back().to));
    return fail(
        fmt::format("the jobs need intensities from {} to {}, and there is none for {}{}. Move the jobs with "
                    "--start DATE, or choose fewer with --since and --until.",
                    format_timestamp(from), format_timestamp(to), format_timestamp(known), reach));
}

}  // namespace

Result<std::vector<StrategyOutcome>> simulate(const std::vector<TraceJob>& jobs, const IntensitySeries& truth,
                                              const Scenario& scenario, const OnProgress& on_progress) {
    const WallTime first = jobs.front().submit;
    if (const auto covered = check_cover(truth, first, jobs.back().submit + jobs.back().run); !covered)
        return fail(covered.error());
    const std::vector<bool> flexible = choose_flexible(jobs.size(), scenario);
    std::vector<std::vector<WallTime>> starts;
    constexpr std::array replayed{Strategy::no_delay, Strategy::each_for_itself, Strategy::planner};
    const OnProgress of_one = [&](double share) {
        if (on_progress)
            on_progress((static_cast<double>(starts.size()) + share) / static_cast<double>(replayed.size()));
    };
    starts.reserve(strategy_names.size());
    for (const Strategy strategy : replayed) {
        starts.push_back(Replay{jobs, flexible, truth, scenario}.starts_under(strategy, of_one));
    }
    starts.push_back(ideal_starts(jobs, flexible, truth, scenario.allowance));

    WallTime end = first;
    for (const auto& each : starts) {
        for (std::size_t job = 0; job < jobs.size(); ++job) end = std::max(end, each[job] + jobs[job].run);
    }
    return check_cover(truth, first, end).map([&] {
        std::vector<StrategyOutcome> outcomes;
        outcomes.reserve(starts.size());
        for (const auto& each : starts) {
            const auto strategy = static_cast<Strategy>(outcomes.size());
            outcomes.emplace_back(outcome_of(jobs, each, truth, scenario, end)).strategy = strategy;
        }
        return outcomes;
    });
}

Real mean_demand(const std::vector<TraceJob>& jobs) {
    double unit_seconds = 0;
    for (const TraceJob& job : jobs) unit_seconds += static_cast<double>(job.size) * to_seconds(job.run);
    const double seconds = to_seconds(jobs.back().submit - jobs.front().submit);
    return seconds > 0 ? Real{unit_seconds / seconds} : std::nullopt;
}

}  // namespace sjoule
