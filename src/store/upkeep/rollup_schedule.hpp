#pragma once

#include "core/model/energy_write.hpp"
#include "core/model/time_zone.hpp"

namespace sjoule {

// When a job's energy can be written so that sreport counts it once.
//
// At the start of each local hour, slurmdbd adds up the usage of the hour before, and again that of any earlier hours
// that a change has reached. It adds a job's whole energy to each of those hours in which the job waited or ran. So
// each job must have its energy while its last hour is added up, and never while one of its earlier hours is. That
// holds if no change reaches further back than the last hour, and a job that was submitted before the hour of its end
// is written only in the next.
class RollupSchedule {
public:
    // `refresh` is slurm.refresh, by which the margins are scaled.
    RollupSchedule(WallTime now, const TimeZone& zone, Duration refresh);

    [[nodiscard]] WallTime time() const { return now_; }
    // Until a while after a job's end, Slurm may still overwrite its record, and a node's figures may be on their way.
    [[nodiscard]] WallTime ended_by() const { return ended_by_; }
    [[nodiscard]] bool is_due(const EnergyWrite& write) const;
    // A job that ended before the last hour gets the present time. sacct then has its energy, and sreport does not.
    [[nodiscard]] WallTime reroll_since(const EnergyWrite& write) const;

private:
    WallTime now_;
    WallTime ended_by_;
    WallTime hour_;  // Its start.
    bool is_near_a_rollup_ = false;
};

}  // namespace sjoule
