#include "carbon/planner/suspend_time.hpp"

#include <algorithm>

namespace sjoule {

std::vector<std::chrono::seconds> suspend_times_to_try(const PowerDown& terms) {
    const std::set<std::chrono::seconds> times{5min, 10min, 15min, 30min, 1h, 2h, 4h, terms.suspend_time};
    return {times.begin(), times.end()};
}

std::optional<std::chrono::seconds> recommended_suspend_time(const std::vector<StrategyOutcome>& outcomes,
                                                             const PowerDown& terms) {
    const double usual_wait = outcomes.front().mean_wait_seconds;
    const double longest_wait =
        usual_wait + std::max(usual_wait * most_added_wait, to_seconds(terms.shutdown + terms.boot));
    const auto is_allowed = [&](const StrategyOutcome& each) {
        const double joules_if_awake = each.job_joules + each.idle_joules + each.saved_joules;
        return each.strategy == Strategy::suspend_times && each.mean_wait_seconds <= longest_wait &&
               each.saved_joules > 0 && each.saved_joules >= least_power_down_saving * joules_if_awake;
    };
    double most_saved = 0;
    for (const StrategyOutcome& each : outcomes) {
        if (is_allowed(each)) most_saved = std::max(most_saved, each.saved_joules);
    }
    const StrategyOutcome* best = nullptr;
    for (const StrategyOutcome& each : outcomes) {
        if (!is_allowed(each) || each.saved_joules < kept_power_down_saving * most_saved) continue;
        if (best == nullptr || each.mean_wait_seconds <= best->mean_wait_seconds) best = &each;
    }
    return best != nullptr ? best->suspend_time : std::nullopt;
}

}  // namespace sjoule
