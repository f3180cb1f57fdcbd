#include "carbon/planner/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carbon/planner/replay.hpp"
#include "carbon/planner/suspend_time.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

// One row of the result.
struct Trial {
    Strategy strategy;
    Scenario scenario;
    Schedule schedule{};
};

std::vector<Trial> trials_of(const Scenario& scenario) {
    std::vector<Trial> trials{{Strategy::no_delay, scenario}};
    for (const Strategy strategy : scenario.strategies) {
        if (strategy == Strategy::no_delay || (powers_down(strategy) && !scenario.power_down)) continue;
        if (strategy != Strategy::suspend_times) {
            trials.push_back({strategy, scenario});
            continue;
        }
        for (const std::chrono::seconds time : suspend_times_to_try(*scenario.power_down)) {
            trials.push_back({strategy, scenario});
            trials.back().scenario.power_down->suspend_time = time;
        }
    }
    return trials;
}

WallTime last_end(const std::vector<TraceJob>& jobs, const Schedule& schedule) {
    WallTime end = jobs.front().submit;
    for (std::size_t job = 0; job < jobs.size(); ++job) end = std::max(end, schedule.starts[job] + jobs[job].run);
    return end;
}

// Of energy, or of carbon.
struct Totals {
    double jobs = 0;
    double idle = 0;           // Of all units that run no job, whether they are up, off or booting.
    double idle_if_awake = 0;  // The same had they stayed up.
};

// `of_a_watt` gives what one watt comes to from one time to another.
Totals totals_of(const std::vector<TraceJob>& jobs, const Trial& trial, WallTime end, const auto& of_a_watt) {
    const Scenario& scenario = trial.scenario;
    Totals totals;
    double idle_units = static_cast<double>(scenario.size) * of_a_watt(jobs.front().submit, end);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        const double amount = of_a_watt(trial.schedule.starts[i], trial.schedule.starts[i] + jobs[i].run);
        totals.jobs += jobs[i].watts * amount;
        idle_units -= static_cast<double>(jobs[i].size) * amount;
    }
    totals.idle = totals.idle_if_awake = idle_units * scenario.idle_watts;
    for (const OffSpan& span : trial.schedule.off) {
        if (span.from >= end) continue;
        const PowerDown& terms = *scenario.power_down;
        double change = (terms.off_watts - scenario.idle_watts) * of_a_watt(span.from, std::min(span.to, end));
        if (span.to < end)
            change += (terms.boot_watts - scenario.idle_watts) * of_a_watt(span.to, span.to + terms.boot);
        totals.idle += static_cast<double>(span.units) * change;
    }
    return totals;
}

StrategyOutcome outcome_of(const std::vector<TraceJob>& jobs, const Trial& trial, const IntensitySeries& truth,
                           WallTime energy_end, WallTime carbon_end) {
    const Scenario& scenario = trial.scenario;
    StrategyOutcome outcome{trial.strategy};
    const Totals energy =
        totals_of(jobs, trial, energy_end, [](WallTime from, WallTime to) { return to_seconds(to - from); });
    outcome.job_joules = energy.jobs;
    outcome.idle_joules = energy.idle;
    outcome.saved_joules = energy.idle_if_awake - energy.idle;
    if (!truth.empty()) {
        const Totals carbon = totals_of(jobs, trial, carbon_end, [&](WallTime from, WallTime to) {
            return truth.over(from, to).mean * to_seconds(to - from) / joules_per_kwh * scenario.pue;
        });
        outcome.job_grams = carbon.jobs;
        outcome.cluster_grams = carbon.jobs + carbon.idle;
    }
    if (powers_down(trial.strategy)) outcome.suspend_time = scenario.power_down->suspend_time;
    for (const OffSpan& span : trial.schedule.off) outcome.boots += span.to < energy_end ? span.nodes : 0;

    const WallTime first = jobs.front().submit;
    const WallTime last = jobs.back().submit;
    std::vector<double> waits;
    waits.reserve(jobs.size());
    double unit_seconds = 0;
    for (const TraceJob& job : jobs) {
        const WallTime start = trial.schedule.starts[waits.size()];
        unit_seconds +=
            static_cast<double>(job.size) * to_seconds(std::min(start + job.run, last) - std::min(start, last));
        outcome.mean_wait_seconds += waits.emplace_back(to_seconds(start - job.submit));
    }
    outcome.mean_wait_seconds /= static_cast<double>(jobs.size());
    std::sort(waits.begin(), waits.end());
    outcome.p95_wait_seconds = waits[(waits.size() * 95 + 99) / 100 - 1];
    if (last > first)
        outcome.utilization = unit_seconds / static_cast<double>(scenario.size) / to_seconds(last - first);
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
    const bool needs_grid = !truth.empty() || std::ranges::any_of(scenario.strategies, delays_jobs);
    const auto covers = [&](WallTime end) { return needs_grid ? check_cover(truth, first, end) : Result<>{}; };
    if (const auto covered = covers(jobs.back().submit + jobs.back().run); !covered) return fail(covered.error());

    std::vector<Trial> trials = trials_of(scenario);
    WallTime end = first;
    WallTime undelayed_end = first;
    double done = 0;
    const OnProgress of_one = [&](double share) {
        if (on_progress) on_progress((done + share) / static_cast<double>(trials.size()));
    };
    for (Trial& trial : trials) {
        trial.schedule = replay_jobs(jobs, truth, trial.scenario, trial.strategy, of_one);
        ++done;
        // The times that are only tried for the recommendation must not change the other rows.
        if (trial.strategy == Strategy::suspend_times) continue;
        const WallTime own_end = last_end(jobs, trial.schedule);
        end = std::max(end, own_end);
        if (!delays_jobs(trial.strategy)) undelayed_end = std::max(undelayed_end, own_end);
    }
    std::vector<StrategyOutcome> outcomes;
    outcomes.reserve(trials.size());
    for (const Trial& trial : trials) {
        const WallTime own_end = last_end(jobs, trial.schedule);
        const WallTime carbon_end = std::max(end, own_end);
        // Delays add an empty day at the end, which would flatter power-down.
        const WallTime energy_end = delays_jobs(trial.strategy) ? end : std::max(undelayed_end, own_end);
        if (const auto covered = covers(carbon_end); !covered) return fail(covered.error());
        outcomes.push_back(outcome_of(jobs, trial, truth, energy_end, carbon_end));
    }
    return outcomes;
}

Real mean_demand(const std::vector<TraceJob>& jobs) {
    double unit_seconds = 0;
    for (const TraceJob& job : jobs) unit_seconds += static_cast<double>(job.size) * to_seconds(job.run);
    const double seconds = to_seconds(jobs.back().submit - jobs.front().submit);
    return seconds > 0 ? Real{unit_seconds / seconds} : std::nullopt;
}

}  // namespace sjoule
