#pragma once

#include "core/model/finding.hpp"
#include "core/system/clock.hpp"
#include "core/system/worker.hpp"
#include "settings/settings.hpp"
#include "slurm/commands/slurm.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

// Keeps Slurm's facts in the store. Each round asks the controller once
// about all jobs, and accounting once about any that left the queue without a verdict.
class QueueWorker final : public Worker {
public:
    // `after_look` is called within the round, with each queue that has been read.
    using AfterLook = std::function<void(const std::vector<const SlurmJob*>&, Slurm&)>;

    QueueWorker(const SlurmSettings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock,
                AfterLook after_look);

    Duration serve(unsigned round) override;
    void abandon() override { slurm_.abandon(); }

    [[nodiscard]] std::set<std::string> accounts_coordinated_by(const std::string& login) const;
    // How the last call of each of Slurm's commands went.
    [[nodiscard]] Findings health() const;

private:
    Result<> read_queue();
    Result<> read_history(const std::vector<RawJobId>& raw_ids);
    void read_coordinators();
    [[nodiscard]] Findings judge_faults() const;

    Slurm& slurm_;
    const Clock& clock_;
    Duration refresh_;
    Duration pause_;
    WriteQueue& writer_;
    AfterLook after_look_;
    std::map<StoreWriter::AttemptKey, SlurmJob> stored_;
    FaultLog queue_fault_;
    FaultLog history_fault_;
    FaultLog coordinator_fault_;

    mutable std::mutex mutex_;
    Findings health_;
    Coordinators coordinators_;
};

}  // namespace sjoule
