#pragma once

#include <functional>

#include "carbon/planner/node_pool.hpp"
#include "carbon/planner/planner.hpp"
#include "carbon/planner/workload.hpp"
#include "core/model/job.hpp"
#include "core/model/result.hpp"

namespace sjoule {

enum class Strategy : std::uint8_t {
    no_delay,
    each_for_itself,
    planner,
    bound,
    power_down,
    planner_power_down,
    blind_power_down,  // As the one before, but the planner is not told which nodes are off.
    suspend_times,     // As power_down, once for each SuspendTime that might be recommended.
};

constexpr std::array<std::string_view, 8> strategy_names{
    "no-delay",   "each-for-itself",    "planner",          "bound",
    "power-down", "planner-power-down", "blind-power-down", "suspend-times"};

constexpr bool powers_down(Strategy strategy) { return strategy >= Strategy::power_down; }
constexpr bool delays_jobs(Strategy strategy) {
    return strategy != Strategy::no_delay && strategy != Strategy::power_down && strategy != Strategy::suspend_times;
}

struct Scenario {
    std::int64_t size = 0;  // No job is larger.
    double idle_watts = 0;  // Of one unit.
    double pue = 1;
    std::chrono::seconds allowance = 24h;
    double flexible_share = 1;
    double forecast_error = 0.15;
    std::uint64_t seed = 1;
    PlannerSettings terms;
    std::optional<PowerDown> power_down;  // Without it, the strategies that power down are left out.
    std::vector<Strategy> strategies{
        Strategy::each_for_itself,    Strategy::planner,      Strategy::bound, Strategy::power_down,
        Strategy::planner_power_down, Strategy::suspend_times};
};

// The cluster's figures are from the first submission until every strategy is done. Only carbon includes the PUE.
struct StrategyOutcome {
    Strategy strategy = Strategy::no_delay;
    Real job_grams{};
    Real cluster_grams{};  // With the units that run no job.
    double mean_wait_seconds = 0;
    double p95_wait_seconds = 0;
    Real utilization{};  // From the first submission to the last.
    double job_joules = 0;
    double idle_joules = 0;   // Of the units that run no job, whether they are up, off or booting.
    double saved_joules = 0;  // Against the same starts with every node up.
    std::optional<std::chrono::seconds> suspend_time{};
    std::int64_t boots = 0;
};

// Is told the share of the work that is done.
using OnProgress = std::function<void(double)>;

// The first is for no delay, and the scenario's strategies follow. The jobs are in the order of submission, and there
// is at least one. `truth` may be empty if no strategy delays jobs, and carbon is then unknown.
Result<std::vector<StrategyOutcome>> simulate(const std::vector<TraceJob>& jobs, const IntensitySeries& truth,
                                              const Scenario& scenario, const OnProgress& on_progress = {});

// The units that the jobs would keep busy from the first submission to the last. Empty if that is no time.
Real mean_demand(const std::vector<TraceJob>& jobs);

}  // namespace sjoule
