#pragma once

#include "hub/writer.hpp"
#include "service/site.hpp"
#include "slurm/client.hpp"
#include "system/periodic.hpp"

namespace sjoule {

// Keeps the jobs' summaries current, and learns from Slurm's accounting of the jobs that the hub never saw. It has a
// thread of its own, since slurmdbd can take minutes to answer.
class HistoryKeeper {
public:
    HistoryKeeper(const Settings& settings, Writer& writer);
    HistoryKeeper(const HistoryKeeper&) = delete;
    HistoryKeeper& operator=(const HistoryKeeper&) = delete;
    ~HistoryKeeper();

    [[nodiscard]] Site site() const;

private:
    void serve(unsigned round);
    void settle();
    Result<> catch_up(bool recent_is_due);
    Result<> import_period(WallTime since, WallTime until);

    const Settings& settings_;
    Writer& writer_;
    SlurmClient slurm_;
    FaultLog fault_;
    // After an outage, slurmctld's backlog reaches slurmdbd only once that answers again. So the first good look does
    // not count, and the next one covers the same time.
    int looks_until_trusted_ = 0;
    mutable std::mutex mutex_;
    Partitions partitions_;
    Periodic rounds_;
};

}  // namespace sjoule
