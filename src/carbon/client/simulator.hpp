#pragma once

#include "api/client/accounting.hpp"
#include "jobs/totals/history_query.hpp"
#include "output/text/simulation_text.hpp"

namespace sjoule {

struct SimulationRequest {
    std::string swf;  // The jobs come from this file if it is named, or else from the dump, the hub or sacct.
    DumpChoice dump;
    HistoryQuery query;
    std::string unit;   // Sizes are counted in this: "CPU", "node" or "GPU".
    Scenario scenario;  // Its size and idle power are set from the members below, or else from the jobs.
    CarbonSettings carbon;
    Count size;
    Real idle_watts;
    double load = 0;                // Above 0, the cluster is made so large that the jobs keep this share busy.
    std::optional<WallTime> start;  // The jobs are moved by whole days to begin on this day.
};

// Loads the jobs and the intensities, and replays the jobs under each strategy.
Result<SimulationReport> simulate_past_jobs(SimulationRequest request, const Settings& settings);

}  // namespace sjoule
