#pragma once

#include "core/model/carbon_plan.hpp"
#include "core/model/intensity.hpp"

// Chooses the starts of one partition's flexible jobs together. Sizes are shares of the partition.
namespace sjoule {

struct PlannerSettings {
    double min_saving = 0.02;
    double fill = 1;
};

// What a job is expected to need. Share and watts are means over the run, of which many jobs use only the beginning.
struct ExpectedDemand {
    Duration run{};
    double share = 0;
    double watts = 0;
};

struct FlexibleJob {
    WallTime latest;
    ExpectedDemand demand;
    std::optional<WallTime> planned{};  // If it has waited already.
    bool takes_room = true;             // A held job may never ask for its place.
};

struct RunningJob {
    double share = 0;
    WallTime until;
    bool is_flexible = false;
};

struct PartitionLoad {
    std::vector<RunningJob> running;
    double usual_share = 0;            // Of jobs that cannot wait, which will go on coming.
    double backlog_share_seconds = 0;  // Of those that are eligible and have yet to start.
    double usual_busy_share = 0;       // Of all jobs.
    double usual_wanted_share = 0;     // Of those that run or lack only room, but at most 1 at any time.
    // The share that is powered up now. Empty if Slurm does not power nodes down. Those that are off are room too.
    std::optional<double> awake_share{};
};

struct Placement {
    PlanState state = PlanState::no_forecast;  // Unless that is `waiting`, it is to be eligible now.
    WallTime start;
    std::optional<double> intensity{};
    std::optional<double> intensity_now{};
};

// One for each job, in their order. No start is after its job's `latest`.
std::vector<Placement> plan_starts(const std::vector<FlexibleJob>& jobs, const PartitionLoad& load,
                                   const IntensitySeries& forecast, WallTime now, const PlannerSettings& terms);

}  // namespace sjoule
