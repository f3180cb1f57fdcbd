#pragma once

#include "carbon/planner/planner.hpp"
#include "site/plan/job_waste.hpp"
#include "site/plan/power_down.hpp"

namespace sjoule {

constexpr std::chrono::hours allowed_delay{24};

// What delays save in the covered time. The grams are before the PUE.
struct DelaySavings {
    double grams = 0;
    double low_grams = 0;
    double high_grams = 0;
    Real cost;
    std::int64_t weeks = 0;             // Those that were replayed. A shorter period counts as one.
    std::optional<TimeSpan> example{};  // A time whose jobs `sjoule simulate` has all the intensities for.
};

// Replays some weeks with the hub's planner. Empty if the intensities cover none of them.
std::optional<DelaySavings> replay_delays(const SiteRecords& records, const std::vector<JobWaste>& wastes,
                                          const Inventory& inventory, const IntensitySeries& grid,
                                          const PlannerSettings& terms, const PlanInputs& inputs,
                                          const std::function<void(double)>& on_progress);

}  // namespace sjoule
