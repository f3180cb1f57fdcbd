#pragma once

#include <list>
#include <set>

#include "carbon/planner/node_pool.hpp"
#include "carbon/planner/workload.hpp"

namespace sjoule {

// A pool of equal units. Jobs start in the order in which they became eligible, but one may pass the first in line if,
// going by time limits, that does not hold the first up (EASY backfill). Jobs are named by their places in the list.
// With power-down, a job holds its units while its nodes boot, and its run and time limit count from the boot's end.
class BackfillCluster {
public:
    BackfillCluster(const std::vector<TraceJob>& jobs, std::int64_t size,
                    const std::optional<PowerDown>& power_down = {});

    // Times must not go back.
    void run_until(WallTime time);
    void make_eligible(std::size_t job, WallTime time);

    using Ends = std::set<std::pair<WallTime, std::size_t>>;

    [[nodiscard]] const Ends& running() const { return ends_; }
    [[nodiscard]] const std::list<std::size_t>& queue() const { return queue_; }
    [[nodiscard]] const std::vector<WallTime>& starts() const { return starts_; }
    // Since the last call, in order.
    std::vector<std::size_t> take_ended() { return std::exchange(ended_, {}); }
    std::int64_t units_off(WallTime now) { return nodes_ ? nodes_->units_off(now) : 0; }
    // Once every job has ended.
    std::vector<OffSpan> take_off_spans() { return nodes_ ? std::move(*nodes_).off_spans() : std::vector<OffSpan>{}; }

private:
    void schedule(WallTime now);
    std::list<std::size_t>::iterator start(std::list<std::size_t>::iterator job, WallTime now);

    const std::vector<TraceJob>& jobs_;
    std::int64_t free_;
    std::optional<NodePool> nodes_;
    std::list<std::size_t> queue_;
    Ends ends_;
    Ends limits_;
    std::vector<WallTime> starts_;
    std::vector<std::size_t> ended_;
};

}  // namespace sjoule
