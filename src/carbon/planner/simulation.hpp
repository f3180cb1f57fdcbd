#pragma once

#include <functional>

#include "carbon/planner/planner.hpp"
#include "carbon/planner/workload.hpp"
#include "core/model/job.hpp"
#include "core/model/result.hpp"

namespace sjoule {

enum class Strategy : std::uint8_t { no_delay, each_for_itself, planner, bound };

constexpr std::array<std::string_view, 4> strategy_names{"no-delay", "each-for-itself", "planner", "bound"};

struct Scenario {
    std::int64_t size = 0;  // No job is larger.
    double idle_watts = 0;  // Of one unit.
    double pue = 1;
    std::chrono::seconds allowance = 24h;
    double flexible_share = 1;
    double forecast_error = 0.15;
    std::uint64_t seed = 1;
    PlannerSettings terms;
};

struct StrategyOutcome {
    Strategy strategy = Strategy::no_delay;
    double job_grams = 0;
    double cluster_grams = 0;  // With the idle units, from the first submission until every strategy is done.
    double mean_wait_seconds = 0;
    double p95_wait_seconds = 0;
    Real utilization;  // From the first submission to the last.
};

// Is told the share of the work that is done.
using OnProgress = std::function<void(double)>;

// One for each strategy, in their order. The jobs are in the order of submission, and there is at least one.
Result<std::vector<StrategyOutcome>> simulate(const std::vector<TraceJob>& jobs, const IntensitySeries& truth,
                                              const Scenario& scenario, const OnProgress& on_progress = {});

// The units that the jobs would keep busy from the first submission to the last. Empty if that is no time.
Real mean_demand(const std::vector<TraceJob>& jobs);

}  // namespace sjoule
