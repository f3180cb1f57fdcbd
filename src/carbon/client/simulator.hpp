#pragma once

#include "carbon/client/past_jobs.hpp"
#include "output/text/simulation_text.hpp"

namespace sjoule {

struct SimulationRequest {
    PastJobSource jobs;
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
