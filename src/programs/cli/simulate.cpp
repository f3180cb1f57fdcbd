#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/guarded_main.hpp"
#include "output/text/figures.hpp"
#include "output/text/simulation_text.hpp"
#include "programs/cli/history.hpp"
#include "programs/cli/intensities.hpp"
#include "programs/cli/moment.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/past_jobs.hpp"
#include "programs/cli/progress.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {
namespace {

using std::chrono::days;

// "30%" or "0.3".
Result<> take_share(std::string_view option, std::string_view text, double least, double most, double& into) {
    if (text.empty()) return {};
    const bool is_percent = text.ends_with('%');
    into = parse_integer<double>(is_percent ? text.substr(0, text.size() - 1) : text).value_or(-1) /
           (is_percent ? 100 : 1);
    if (into >= least && into <= most) return {};
    return fail(fmt::format("{}: '{}' is not a share from {:g}% to {:g}%.", option, text, least * 100, most * 100));
}

struct Wishes {
    Scenario scenario;
    CarbonSettings carbon;
    HistoryQuery query;
    double load = 0;
    std::optional<WallTime> start;
};

Result<Wishes> wishes_in(const SimulateCall& call, const Settings& settings) {
    Wishes wishes;
    Scenario& scenario = wishes.scenario;
    scenario.pue = settings.site.pue;
    scenario.seed = call.seed;
    scenario.terms = {settings.carbon.min_saving, settings.carbon.fill};
    wishes.start = parse_timestamp(call.start);
    if (!call.start.empty() && !wishes.start)
        return fail("--start: '" + call.start + "' is not a date such as 2026-01-31.");
    if (!call.swf.empty() && call.unit != "CPU") return fail("SWF counts only processors. Give the size with --cpus.");
    return take_share("--load", call.load, 0.01, 2, wishes.load)
        .and_then([&] { return take_share("--flexible", call.flexible, 0, 1, scenario.flexible_share); })
        .and_then([&] { return take_share("--forecast-error", call.forecast_error, 0, 0.5, scenario.forecast_error); })
        .and_then([&] { return duration_option("--delay", call.delay, 0s); })
        .and_then([&](std::chrono::seconds delay) {
            scenario.allowance = delay;
            return chosen_source(settings.carbon, call.source);
        })
        .and_then([&](const CarbonSettings& carbon) {
            wishes.carbon = carbon;
            return query_of(call.selection);
        })
        .map([&](const HistoryQuery& query) {
            wishes.query = query;
            wishes.query.all_users = true;
            return wishes;
        });
}

Result<> fit_cluster(PastJobs& past, const SimulateCall& call, Wishes& wishes) {
    const auto by_size = [](const TraceJob& a, const TraceJob& b) { return a.size < b.size; };
    const std::int64_t largest = std::max_element(past.jobs.begin(), past.jobs.end(), by_size)->size;
    std::int64_t& size = wishes.scenario.size = call.size.value_or(past.size.value_or(0));
    if (wishes.load > 0) {
        const Real demand = mean_demand(past.jobs);
        if (!demand) return fail("the jobs were all submitted at once, so they have no load. Give --cpus N.");
        size = std::max<std::int64_t>(std::llround(*demand / wishes.load), 1);
        if (size < largest)
            past.notes.emplace_back("The cluster is larger than --load asks, so that the largest job fits.");
        size = std::max(size, largest);
    }
    if (size == 0) return fail("give the cluster's size with --cpus, --nodes or --gpus, or with --load such as 60%.");
    const auto too_large =
        static_cast<std::int64_t>(std::erase_if(past.jobs, [&](const TraceJob& job) { return job.size > size; }));
    if (past.jobs.empty())
        return fail(fmt::format("no job fits on {}. The largest needs {}.", counted(size, call.unit), largest));
    if (too_large > 0)
        past.notes.push_back(
            fmt::format("For {}, the cluster is too small, and they are left out.", counted(too_large, "job")));
    return {};
}

Result<GridIntensity> grid_for(const PastJobs& past, const CarbonSettings& carbon, const Settings& settings) {
    if (carbon.provider == "constant" || carbon.provider == "file") return local_grid(carbon);
    if (settings.hub.address.host.empty()) return fail("give the grid's intensities with --intensity FILE.");
    return hubs_grid(settings, carbon, past.jobs.front().submit, past.jobs.back().submit + days{365});
}

Result<SimulationReport> replay(const SimulateCall& call, Wishes wishes, const Settings& settings) {
    auto past = load_past_jobs(call, wishes.query, settings);
    if (!past) return fail(past.error());
    if (auto fitted = fit_cluster(*past, call, wishes); !fitted) return fail(fitted.error());
    if (!past->is_dated && !wishes.start)
        return fail(call.swf + " has no UnixStartTime. Give its first day with --start DATE.");
    const WallTime first = past->jobs.front().submit;
    const days shift = std::chrono::floor<days>(wishes.start.value_or(first)) - std::chrono::floor<days>(first);
    for (TraceJob& job : past->jobs) job.submit += shift;
    const auto grid = grid_for(*past, wishes.carbon, settings);
    if (!grid) return fail(grid.error());

    const IntensitySeries truth{with_short_gaps_filled(grid->series.slots())};
    if (const auto gaps = std::ssize(truth.slots()) - std::ssize(grid->series.slots()); gaps > 0)
        past->notes.push_back(
            fmt::format("For {} in the intensities, the higher value beside it stands in.", counted(gaps, "gap")));

    wishes.scenario.idle_watts = call.idle_watts.value_or(past->idle_watts);
    SimulationReport report{wishes.scenario,
                            call.unit,
                            grid->source,
                            std::ssize(past->jobs),
                            past->jobs.front().submit,
                            past->jobs.back().submit,
                            mean_demand(past->jobs)};
    if (report.load) *report.load /= static_cast<double>(wishes.scenario.size);
    report.notes = std::move(past->notes);
    if (report.load > 1)
        report.notes.emplace_back("The jobs need more than the cluster has, so the bound says little.");
    Progress progress{"simulating", 100};
    const auto on_progress = [&](double share) { progress.set_done(std::llround(100 * share)); };
    return simulate(past->jobs, truth, wishes.scenario, on_progress).map([&](std::vector<StrategyOutcome> outcomes) {
        report.outcomes = std::move(outcomes);
        return std::move(report);
    });
}

}  // namespace

int simulate_command(const SimulateCall& call, const Settings& settings) {
    const auto wishes = wishes_in(call, settings);
    if (!wishes) return report_failure(wishes.error(), exit_wrong_call);
    const auto report = replay(call, *wishes, settings);
    if (!report) return report_failure(report.error());
    return exit_status(Output::open(call.output, STDOUT_FILENO).and_then([&](const Output& output) {
        if (call.output.format == "text") return output.write_text(render_simulation(*report, output.style()));
        for (const std::string& note : report->notes) log_line(note);
        return output.write(simulation_table(*report));
    }));
}

}  // namespace sjoule
