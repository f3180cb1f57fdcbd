#pragma once

#include "carbon/planner/simulation.hpp"

// Which SuspendTime to recommend.
namespace sjoule {

// A time is ruled out if it saves less than this share of the cluster's energy.
constexpr double least_power_down_saving = 0.01;
// It is also ruled out if it raises the mean wait by more than this share, and by more than a shutdown and a boot.
constexpr double most_added_wait = 0.1;
// Of the times that are left, those compete that keep this share of the largest saving.
constexpr double kept_power_down_saving = 0.95;

// In rising order. They include the one that was asked for.
std::vector<std::chrono::seconds> suspend_times_to_try(const PowerDown& terms);

// The competing time with the shortest mean wait, and the longest of equals. Empty if all are ruled out or none was
// tried.
std::optional<std::chrono::seconds> recommended_suspend_time(const std::vector<StrategyOutcome>& outcomes,
                                                             const PowerDown& terms);

}  // namespace sjoule
