#pragma once

#include "carbon/planner/node_pool.hpp"
#include "carbon/planner/workload.hpp"
#include "site/plan/amounts.hpp"
#include "site/plan/inventory.hpp"

namespace sjoule {

// A pool as the simulator sees it: equal nodes of equal units. A job takes units by the idle power that it holds.
struct PoolUnits {
    std::int64_t per_node = 1;
    std::int64_t count = 1;
    double idle_watts = 0;  // Of one.

    explicit PoolUnits(const InventoryPool& pool);
    // It is eligible at its real start, which keeps the effects of the site's limits, priorities and outages.
    [[nodiscard]] TraceJob trace_of(const RecordedJob& job, double taken_watts) const;
};

// What becomes of hardware that a job of a pool gives back.
struct PoolOutlook {
    double off_share = 0;   // Of its idle energy, which power-down removes.
    double full_share = 0;  // Of the pool's work, done while waiting jobs would take the hardware at once.
};

struct PowerDownFindings {
    LeverSaving saving;
    std::vector<PoolOutlook> pools;
    double idle_joules = 0;        // In the covered time.
    double node_hours = 0;         // For which nodes would be off.
    bool is_done_already = false;  // The site has had most of the saving.
};

// `job_joules` has each job's energy, by its place in the records.
PowerDownFindings replay_power_down(const SiteRecords& records, const Inventory& inventory,
                                    const std::function<double(std::uint32_t)>& job_joules, const IntensitySeries& grid,
                                    const PlanInputs& inputs);

}  // namespace sjoule
