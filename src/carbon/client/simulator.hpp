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
    Count units_per_node;  // These three complete the scenario's power-down. The jobs give their defaults.
    Real boot_watts;
    Real off_watts;
    bool needs_grid = true;         // If not, and there are no intensities for the jobs, only power-down is replayed.
    double load = 0;                // Above 0, the cluster is made so large that the jobs keep this share busy.
    std::optional<WallTime> start;  // The jobs are moved by whole days to begin on this day.
};

// Loads the jobs and the intensities, and replays the jobs under each strategy.
Result<SimulationReport> simulate_past_jobs(SimulationRequest request, const Settings& settings);

}  // namespace sjoule
