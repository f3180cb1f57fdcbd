#include "output/text/simulation_text.hpp"

#include <fmt/core.h>

#include "core/model/quantities.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/figures.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

Real saving(const SimulationReport& report, const StrategyOutcome& outcome, double StrategyOutcome::* grams) {
    const double undelayed = report.outcomes.front().*grams;
    return undelayed > 0 ? Real{1 - outcome.*grams / undelayed} : std::nullopt;
}

}  // namespace

Table simulation_table(const SimulationReport& report) {
    Table table{{"strategy", "job_grams", "job_saving", "cluster_grams", "cluster_saving", "mean_wait_seconds",
                 "p95_wait_seconds", "utilization", "jobs", "size", "unit", "load", "quality"},
                {}};
    for (const StrategyOutcome& each : report.outcomes) {
        table.rows.push_back(
            {std::string{strategy_names.at(index_of(each.strategy))}, rounded_cell(each.job_grams),
             rounded_cell(saving(report, each, &StrategyOutcome::job_grams)), rounded_cell(each.cluster_grams),
             rounded_cell(saving(report, each, &StrategyOutcome::cluster_grams)), rounded_cell(each.mean_wait_seconds),
             rounded_cell(each.p95_wait_seconds), rounded_cell(each.utilization), report.jobs, report.scenario.size,
             report.unit, rounded_cell(report.load), "simulated"});
    }
    return table;
}

std::string render_simulation(const SimulationReport& report, TextStyle style) {
    const Scenario& scenario = report.scenario;
    TextPage page{style};
    page.heading(
        {fmt::format("Simulation of {} on {}", counted(report.jobs, "job"), counted(scenario.size, report.unit)),
         fmt::format("{} to {}", format_timestamp(report.first_submit).substr(0, 10),
                     format_timestamp(report.last_submit).substr(0, 10))});
    page.row("",
             fmt::format(
                 "{}{} of the jobs may wait {}. Intensities are from {}, with a forecast that is {} off a day ahead.",
                 report.load ? "The load is " + format_percent(report.load) + ". " : "",
                 format_percent(scenario.flexible_share), format_span(scenario.allowance), clipped(report.source, 60),
                 format_percent(scenario.forecast_error)),
             0);

    constexpr std::array<const char*, strategy_names.size()> labels{"no delay", "each for itself", "sjoule's planner",
                                                                    "bound"};
    Columns columns{report.outcomes};
    columns.add("", false, [&](const StrategyOutcome& each) { return labels.at(index_of(each.strategy)); });
    for (const auto& part :
         {std::pair{"jobs", &StrategyOutcome::job_grams}, std::pair{"cluster", &StrategyOutcome::cluster_grams}}) {
        const auto grams = part.second;
        const Unit unit = mass_unit(report.outcomes.front().*grams);
        columns.add(part.first, true, [&](const StrategyOutcome& each) { return unit(each.*grams); });
        columns.add("saved", true, [&](const StrategyOutcome& each) {
            const Real share = saving(report, each, grams);
            return share && each.strategy != Strategy::no_delay ? fmt::format("{:.1f}%", *share * 100) : "";
        });
    }
    columns.add("wait", true,
                [](const StrategyOutcome& each) { return fmt::format("{:.1f}h", each.mean_wait_seconds / 3600); });
    columns.add("p95", true,
                [](const StrategyOutcome& each) { return fmt::format("{:.1f}h", each.p95_wait_seconds / 3600); });
    columns.add("busy", true, [](const StrategyOutcome& each) { return format_percent(each.utilization); });
    columns.write(page);

    page.new_section();
    page.row("Key",
             fmt::format("Carbon is CO2e; the cluster's includes its idle {}s, at {:.3g} W each. Wait is the mean from "
                         "submission to start, and p95 its 95th percentile. Each for itself picks its own cleanest "
                         "start, blind to the queue. The bound knows the future and has room for any number of jobs.",
                         report.unit, scenario.idle_watts));
    page.rows("Note", report.notes);
    return page.text();
}

}  // namespace sjoule
