#include "carbon/client/simulator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/client/hub_client.hpp"
#include "core/model/quantities.hpp"
#include "output/terminal/progress.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

Result<> fit_cluster(PastJobs& past, SimulationRequest& request) {
    const auto by_size = [](const TraceJob& a, const TraceJob& b) { return a.size < b.size; };
    const std::int64_t largest = std::max_element(past.jobs.begin(), past.jobs.end(), by_size)->size;
    std::int64_t& size = request.scenario.size = request.size.value_or(past.size.value_or(0));
    if (request.load > 0) {
        const Real demand = mean_demand(past.jobs);
        if (!demand) return fail("the jobs were all submitted at once, so they have no load. Give --cpus N.");
        size = std::max<std::int64_t>(std::llround(*demand / request.load), 1);
        if (size < largest)
            past.notes.emplace_back("The cluster is larger than --load asks, so that the largest job fits.");
        size = std::max(size, largest);
    }
    if (size == 0) return fail("give the cluster's size with --cpus, --nodes or --gpus, or with --load such as 60%.");
    const auto too_large =
        static_cast<std::int64_t>(std::erase_if(past.jobs, [&](const TraceJob& job) { return job.size > size; }));
    if (past.jobs.empty())
        return fail(fmt::format("no job fits on {}. The largest needs {}.", counted(size, request.jobs.unit), largest));
    if (too_large > 0)
        past.notes.push_back(
            fmt::format("For {}, the cluster is too small, and they are left out.", counted(too_large, "job")));
    return {};
}

Result<GridIntensity> grid_for(const PastJobs& past, const CarbonSettings& carbon, const Settings& settings) {
    if (carbon.provider == "constant" || carbon.provider == "file") return local_grid(carbon);
    if (settings.hub.address.host.empty()) return fail("give the grid's intensities with --intensity FILE.");
    return hubs_grid(settings, carbon, past.jobs.front().submit, past.jobs.back().submit + std::chrono::days{365});
}

}  // namespace

Result<SimulationReport> simulate_past_jobs(SimulationRequest request, const Settings& settings) {
    auto past = load_past_jobs(request.jobs, settings);
    if (!past) return fail(past.error());
    if (auto fitted = fit_cluster(*past, request); !fitted) return fail(fitted.error());
    if (!past->is_dated && !request.start)
        return fail(request.jobs.swf + " has no UnixStartTime. Give its first day with --start DATE.");
    const WallTime first = past->jobs.front().submit;
    const std::chrono::days shift = std::chrono::floor<std::chrono::days>(request.start.value_or(first)) -
                                    std::chrono::floor<std::chrono::days>(first);
    for (TraceJob& job : past->jobs) job.submit += shift;
    const auto grid = grid_for(*past, request.carbon, settings);
    if (!grid) return fail(grid.error());

    const IntensitySeries truth{with_short_gaps_filled(grid->series.slots())};
    if (const auto gaps = std::ssize(truth.slots()) - std::ssize(grid->series.slots()); gaps > 0)
        past->notes.push_back(
            fmt::format("For {} in the intensities, the higher value beside it stands in.", counted(gaps, "gap")));

    request.scenario.idle_watts = request.idle_watts.value_or(past->idle_watts);
    SimulationReport report{request.scenario,       request.jobs.unit,         grid->source,
                            std::ssize(past->jobs), past->jobs.front().submit, past->jobs.back().submit,
                            mean_demand(past->jobs)};
    if (report.load) *report.load /= static_cast<double>(request.scenario.size);
    report.notes = std::move(past->notes);
    if (report.load > 1)
        report.notes.emplace_back("The jobs need more than the cluster has, so the bound says little.");
    Progress progress{"simulating", 100};
    const auto on_progress = [&](double share) { progress.set_done(std::llround(100 * share)); };
    return simulate(past->jobs, truth, request.scenario, on_progress).map([&](std::vector<StrategyOutcome> outcomes) {
        report.outcomes = std::move(outcomes);
        return std::move(report);
    });
}

}  // namespace sjoule
