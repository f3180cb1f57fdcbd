#pragma once

#include <deque>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/model/units.hpp"

namespace sjoule {

// Slurm's power saving, and what it costs.
struct PowerDown {
    std::chrono::seconds suspend_time = 15min;  // Slurm's SuspendTime.
    std::chrono::seconds shutdown = 30s;        // Slurm's SuspendTimeout, with its default.
    std::chrono::seconds boot = 4min;
    std::int64_t units_per_node = 1;
    double boot_watts = 0;  // Of one unit, as is the next.
    double off_watts = 0;
};

// Nodes that were off from one time to another, and then booted.
struct OffSpan {
    WallTime from;
    WallTime to;  // WallTime::max() if they never booted again.
    std::int64_t nodes = 0;
    std::int64_t units = 0;
};

// The nodes of a cluster under Slurm's power saving. A node that has had no job for longer than SuspendTime shuts down.
// A job takes nodes that are up, then those that are booting, and then those that are off. Times must not go back.
class NodePool {
public:
    // Every node is up and idle at `start`. The last one has the units that are left over.
    NodePool(std::int64_t units, const PowerDown& terms, WallTime start);

    // That many units must be free. Gives the time when all of the job's nodes are up.
    WallTime allocate(std::size_t job, std::int64_t units, WallTime now);
    void release(std::size_t job, WallTime now);
    // Those of the nodes that are off or shutting down.
    std::int64_t units_off(WallTime now);
    // Once every job has been released.
    std::vector<OffSpan> off_spans() &&;

private:
    struct Node {
        std::int64_t units = 0;
        std::int64_t free = 0;
        WallTime up_at;       // When its last boot ends.
        WallTime idle_since;  // It counts only if all its units are free.
        WallTime off_at{};    // When its last shutdown ends.
    };
    struct Holding {
        std::size_t node;
        std::int64_t units;
    };

    void advance(WallTime now);
    std::size_t next_node(WallTime now);
    void record_off(const Node& node, WallTime until);

    PowerDown terms_;
    std::vector<Node> nodes_;
    std::set<std::size_t> up_;            // Only those with free units, as in the next.
    std::optional<std::size_t> booting_;  // No other is woken until this one is full.
    std::deque<std::size_t> stopping_;
    std::set<std::size_t> off_;
    std::deque<std::pair<WallTime, std::size_t>> idle_;  // In order of time. An entry is void if a job came since.
    std::int64_t units_off_ = 0;
    std::unordered_map<std::size_t, std::vector<Holding>> holdings_;
    std::vector<OffSpan> spans_;
};

}  // namespace sjoule
