#pragma once

#include "policy/decision/watch.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// One transaction. A long question takes many, so that the store's log can be emptied meanwhile.
using ReadStore = std::function<Result<>(const std::function<void(const StoreReader&)>&)>;

// Is told the share of the work that is done, from 0 to 1.
using TellShare = std::function<void(double)>;

// A past attempt's series. They are read for one node and about one day at a time, each in a transaction of its own.
// So a job of any size or length needs little memory, and keeps nobody from the store.
class PastSeries {
public:
    PastSeries(const ReadStore& read, std::vector<HeldNode> nodes, std::chrono::seconds tick, TellShare tell_share);

    [[nodiscard]] const std::vector<HeldNode>& nodes() const { return nodes_; }
    // After a read has failed, the methods below do nothing more.
    [[nodiscard]] const Result<>& status() const { return status_; }

    // Takes a new watch from the job's start to that time.
    void advance(JobWatch& watch, const PolicyJob& job, WallTime until, const JobWatch::TakeTick& take);
    // For each of those times, the energy from then to `until`.
    std::vector<double> joules_after(const std::vector<WallTime>& times, WallTime until);

private:
    void for_each_period(WallTime from, WallTime until, const std::function<void(WallTime, WallTime)>& visit);
    std::vector<Series> series_of(const HeldNode& node, const SeriesScope& scope);

    const ReadStore& read_;
    std::vector<HeldNode> nodes_;
    std::chrono::seconds period_;
    TellShare tell_share_;
    Result<> status_;
};

}  // namespace sjoule
