#include "output/text/simulation_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carbon/planner/suspend_time.hpp"
#include "core/model/quantities.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/figures.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

using Outcomes = std::vector<StrategyOutcome>;

Real saving(const SimulationReport& report, const StrategyOutcome& outcome, Real StrategyOutcome::* grams) {
    const double undelayed = (report.outcomes.front().*grams).value_or(0);
    return undelayed > 0 ? Real{1 - (outcome.*grams).value_or(0) / undelayed} : std::nullopt;
}

// The share of the energy that power-down has removed, from which `joules` are left.
Real removed_share(const StrategyOutcome& outcome, double joules) {
    const double if_awake = joules + outcome.saved_joules;
    return if_awake > 0 ? Real{outcome.saved_joules / if_awake} : std::nullopt;
}

Real idle_saving(const StrategyOutcome& each) { return removed_share(each, each.idle_joules); }
Real energy_saving(const StrategyOutcome& each) { return removed_share(each, each.idle_joules + each.job_joules); }

Cell seconds_cell(std::optional<std::chrono::seconds> time) {
    return time ? Cell{std::int64_t{time->count()}} : Cell{};
}

std::string tenths_of_percent(Real share) {
    return share ? fmt::format("{:.1f}%", std::abs(*share) < 0.0005 ? 0 : *share * 100) : "";
}

std::string change_of_wait(double seconds) {
    if (std::abs(seconds) < 0.5) return "0s";
    return (seconds < 0 ? "-" : "+") + format_duration(std::round(std::abs(seconds)));
}

Outcomes outcomes_where(const SimulationReport& report, const auto& condition) {
    Outcomes some = report.outcomes;
    std::erase_if(some, [&](const StrategyOutcome& each) { return !condition(each.strategy); });
    return some;
}

std::string strategy_label(const StrategyOutcome& each) {
    constexpr std::array<const char*, strategy_names.size()> labels{
        "no delay",   "each for itself",      "sjoule's planner",   "bound",
        "power-down", "planner + power-down", "blind + power-down", ""};
    return labels.at(index_of(each.strategy));
}

void write_strategies(TextPage& page, const SimulationReport& report) {
    const Outcomes rows = outcomes_where(report, [](Strategy each) { return each != Strategy::suspend_times; });
    Columns columns{rows};
    columns.add("", false, strategy_label);
    for (const auto& part :
         {std::pair{"jobs", &StrategyOutcome::job_grams}, std::pair{"cluster", &StrategyOutcome::cluster_grams}}) {
        const auto grams = part.second;
        const Unit unit = mass_unit((rows.front().*grams).value_or(0));
        columns.add(part.first, true, [&](const StrategyOutcome& each) { return unit((each.*grams).value_or(0)); });
        columns.add("saved", true, [&](const StrategyOutcome& each) {
            return each.strategy != Strategy::no_delay ? tenths_of_percent(saving(report, each, grams)) : "";
        });
    }
    columns.add("wait", true,
                [](const StrategyOutcome& each) { return fmt::format("{:.1f}h", each.mean_wait_seconds / 3600); });
    columns.add("p95", true,
                [](const StrategyOutcome& each) { return fmt::format("{:.1f}h", each.p95_wait_seconds / 3600); });
    columns.add("busy", true, [](const StrategyOutcome& each) { return format_percent(each.utilization); });
    columns.write(page);
}

// Power-down alone, at each time that was tried.
void write_power_down(TextPage& page, const SimulationReport& report, Strategy shown) {
    const Outcomes rows =
        outcomes_where(report, [&](Strategy each) { return each == Strategy::no_delay || each == shown; });
    const StrategyOutcome& awake = rows.front();
    const Unit unit = common_energy_unit(awake.idle_joules);
    Columns columns{rows};
    const auto add_change = [&](const char* heading, const auto& cell_of) {
        columns.add(heading, true,
                    [&](const StrategyOutcome& each) { return each.suspend_time ? cell_of(each) : std::string{}; });
    };
    columns.add("SuspendTime", false, [](const StrategyOutcome& each) {
        return each.suspend_time ? format_span(*each.suspend_time) : "always up";
    });
    columns.add("idle", true, [&](const StrategyOutcome& each) { return format_energy(each.idle_joules, unit); });
    add_change("saved", [](const StrategyOutcome& each) { return tenths_of_percent(idle_saving(each)); });
    add_change("of all", [](const StrategyOutcome& each) { return tenths_of_percent(energy_saving(each)); });
    add_change("boots", [](const StrategyOutcome& each) { return format_count(each.boots); });
    add_change("wait", [&](const StrategyOutcome& each) {
        return change_of_wait(each.mean_wait_seconds - awake.mean_wait_seconds);
    });
    add_change("p95", [&](const StrategyOutcome& each) {
        return change_of_wait(each.p95_wait_seconds - awake.p95_wait_seconds);
    });
    columns.write(page);
}

std::string suspend_time_advice(const SimulationReport& report) {
    const auto best = std::ranges::find_if(report.outcomes, [&](const StrategyOutcome& each) {
        return each.strategy == Strategy::suspend_times && each.suspend_time == report.recommended_suspend_time;
    });
    const std::string rule = fmt::format(
        "A SuspendTime must save at least {} of the cluster's energy. It may add {} to the mean wait, or the time of "
        "one shutdown and one boot if that is more.",
        format_percent(least_power_down_saving), format_percent(most_added_wait));
    if (best == report.outcomes.end()) return "Leave the nodes up, because no SuspendTime is good enough. " + rule;
    return fmt::format(
        "Set SuspendTime={} in slurm.conf. It saves at least {} of what the best value saves, and no other such "
        "value has a shorter mean wait. {}",
        best->suspend_time.value_or(0s).count(), format_percent(kept_power_down_saving), rule);
}

std::string describe_terms(const SimulationReport& report) {
    const Scenario& scenario = report.scenario;
    std::string text = report.load ? "The load is " + format_percent(report.load) + ". " : "";
    if (std::ranges::any_of(scenario.strategies, delays_jobs)) {
        text += fmt::format(
            "{} of the jobs may wait {}. Intensities are from {}, with a forecast that is {} off a day ahead. ",
            format_percent(scenario.flexible_share), format_span(scenario.allowance), clipped(report.source, 60),
            format_percent(scenario.forecast_error));
    }
    if (const auto& terms = scenario.power_down) {
        text += fmt::format(
            "A node is powered down after {} without a job. It shuts down in {} and boots in {}. Each {} draws {:.3g} "
            "W "
            "when idle, {:.3g} W when off and {:.3g} W in a boot. ",
            format_span(terms->suspend_time), format_span(terms->shutdown), format_span(terms->boot), report.unit,
            scenario.idle_watts, terms->off_watts, terms->boot_watts);
    }
    if (!text.empty()) text.pop_back();
    return text;
}

}  // namespace

Table simulation_table(const SimulationReport& report) {
    Table table{{"strategy",
                 "job_grams",
                 "job_saving",
                 "cluster_grams",
                 "cluster_saving",
                 "mean_wait_seconds",
                 "p95_wait_seconds",
                 "utilization",
                 "jobs",
                 "size",
                 "unit",
                 "load",
                 "quality",
                 "job_kwh",
                 "idle_kwh",
                 "idle_saving",
                 "energy_saving",
                 "boots",
                 "suspend_seconds",
                 "recommended_suspend_seconds"},
                {}};
    for (const StrategyOutcome& each : report.outcomes) {
        table.rows.push_back({std::string{strategy_names.at(index_of(each.strategy))},
                              rounded_cell(each.job_grams),
                              rounded_cell(saving(report, each, &StrategyOutcome::job_grams)),
                              rounded_cell(each.cluster_grams),
                              rounded_cell(saving(report, each, &StrategyOutcome::cluster_grams)),
                              rounded_cell(each.mean_wait_seconds),
                              rounded_cell(each.p95_wait_seconds),
                              rounded_cell(each.utilization),
                              report.jobs,
                              report.scenario.size,
                              report.unit,
                              rounded_cell(report.load),
                              "simulated",
                              rounded_cell(each.job_joules / joules_per_kwh),
                              rounded_cell(each.idle_joules / joules_per_kwh),
                              rounded_cell(idle_saving(each)),
                              rounded_cell(energy_saving(each)),
                              each.boots,
                              seconds_cell(each.suspend_time),
                              seconds_cell(report.recommended_suspend_time)});
    }
    return table;
}

std::string render_simulation(const SimulationReport& report, TextStyle style) {
    const Scenario& scenario = report.scenario;
    const auto has = [&](Strategy strategy) {
        return std::ranges::count(report.outcomes, strategy, &StrategyOutcome::strategy) > 0;
    };
    TextPage page{style};
    page.heading(
        {fmt::format("Simulation of {} on {}", counted(report.jobs, "job"), counted(scenario.size, report.unit)),
         report.is_dated ? fmt::format("{} to {}", format_timestamp(report.first_submit).substr(0, 10),
                                       format_timestamp(report.last_submit).substr(0, 10))
                         : "undated"});
    page.row("", describe_terms(report), 0);

    std::vector<std::string> keys;
    if (report.outcomes.front().job_grams) {
        write_strategies(page, report);
        keys.push_back(
            fmt::format("Carbon is CO2e; the cluster's includes its idle {}s, at {:.3g} W each. Wait is the mean from "
                        "submission to start, and p95 its 95th percentile. Each for itself picks its own cleanest "
                        "start, blind to the queue. The bound knows the future and has room for any number of jobs.",
                        report.unit, scenario.idle_watts));
    }
    if (has(Strategy::suspend_times) || has(Strategy::power_down)) {
        write_power_down(page, report, has(Strategy::suspend_times) ? Strategy::suspend_times : Strategy::power_down);
        keys.emplace_back(
            "The rows by SuspendTime are replayed without delays. Idle is the energy of all that runs no job, with "
            "boots and nodes that are off. The saving is given as a share of that, and of all the cluster's energy. "
            "Wait and p95 there are the changes in the mean wait and its 95th percentile.");
    }
    page.new_section();
    if (has(Strategy::suspend_times)) page.row("Advice", suspend_time_advice(report));
    page.rows("Key", keys);
    page.rows("Note", report.notes);
    return page.text();
}

}  // namespace sjoule
