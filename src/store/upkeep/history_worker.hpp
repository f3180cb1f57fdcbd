#pragma once

#include "core/system/clock.hpp"
#include "core/system/worker.hpp"
#include "jobs/merge/site.hpp"
#include "slurm/commands/slurm.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

// Keeps the jobs' summaries current, and learns from Slurm's accounting of the jobs that the hub never saw. It needs a
// thread of its own, since slurmdbd can take minutes to answer.
class HistoryWorker final : public Worker {
public:
    HistoryWorker(const Settings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock);

    Duration serve(unsigned round) override;
    void abandon() override { slurm_.abandon(); }

    [[nodiscard]] Site site() const;

private:
    void settle();
    void follow_accounting(unsigned round);
    Result<> catch_up(unsigned round);
    Result<> import_period(WallTime since, WallTime until);

    const Settings& settings_;
    WriteQueue& writer_;
    Slurm& slurm_;
    const Clock& clock_;
    FaultLog fault_;
    // After an outage, slurmctld's backlog reaches slurmdbd only once that answers again. So the first good look does
    // not count, and the next one covers the same time.
    int looks_until_trusted_ = 0;
    mutable std::mutex mutex_;
    Partitions partitions_;
};

}  // namespace sjoule
