#pragma once

#include "carbon/planner/planner.hpp"
#include "core/model/partition.hpp"

namespace sjoule {

// How far back the planner looks at the jobs that have ended.
constexpr std::chrono::days history_reach{14};

// A mean over about the last three days, or over all the time seen if that is less.
class MovingAverage {
public:
    void observe(double level, WallTime now);
    [[nodiscard]] double value() const { return value_; }

private:
    double value_ = 0;
    double seconds_seen_ = 0;
    std::optional<WallTime> last_;
};

// What the jobs that ended within `history_reach` held of a partition.
struct PastWork {
    double cpu_seconds = 0;
    double gpu_seconds = 0;
    double node_seconds = 0;
    WallTime first_start = WallTime::max();

    // The mean share that they held of whatever they took the most of.
    [[nodiscard]] double share_of(const PartitionSize& size, WallTime now) const;
};

// One look at a partition, in shares of it.
struct LoadSample {
    double ordinary = 0;  // Running, and not flexible.
    double running = 0;
    double queued = 0;  // Eligible, and lacking only room.
    double off = 0;     // Nodes that are powered down.
    double past = 0;    // See PastWork.
};

// What the planner remembers of a partition between rounds. The hub and the simulator share it.
class RecentLoad {
public:
    // Sets the members of `load` that do not come from single jobs.
    void observe(const LoadSample& sample, WallTime now, PartitionLoad& load);
    [[nodiscard]] double usual_share() const { return ordinary_.value(); }

private:
    MovingAverage ordinary_;
    MovingAverage busy_;
    MovingAverage wanted_;
    std::optional<WallTime> last_seen_off_;
};

}  // namespace sjoule
