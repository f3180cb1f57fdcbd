#pragma once

#include "carbon/planner/simulation.hpp"

namespace sjoule {

// When each job started, and when nodes were off.
struct Schedule {
    std::vector<WallTime> starts;
    std::vector<OffSpan> off{};
};

// The jobs under one strategy. Only the bound knows more than the forecast and the jobs that have ended.
Schedule replay_jobs(const std::vector<TraceJob>& jobs, const IntensitySeries& truth, const Scenario& scenario,
                     Strategy strategy, const OnProgress& on_progress);

}  // namespace sjoule
