#pragma once

#include "hub/writer.hpp"
#include "model/finding.hpp"
#include "slurm/client.hpp"
#include "system/periodic.hpp"

namespace sjoule {

// Keeps Slurm's facts in the store, on a thread of its own. Each round asks the controller once
// about all jobs, and accounting once about any that left the queue without a verdict.
class SlurmWatch {
public:
    // `after_look` is called on that thread, with each queue that has been read.
    using AfterLook = std::function<void(const std::vector<const SlurmJob*>&, const SlurmClient&)>;

    SlurmWatch(const SlurmSettings& settings, Writer& writer, AfterLook after_look);
    SlurmWatch(const SlurmWatch&) = delete;
    SlurmWatch& operator=(const SlurmWatch&) = delete;
    ~SlurmWatch();

    [[nodiscard]] std::set<std::string> accounts_coordinated_by(const std::string& login) const;
    // How the last call of each of Slurm's commands went.
    [[nodiscard]] Findings health() const;

private:
    Duration serve(unsigned round);
    Result<> read_queue();
    Result<> read_history(const std::vector<RawJobId>& raw_ids);
    void read_coordinators();
    [[nodiscard]] Findings judge_faults() const;

    SlurmClient slurm_;
    Duration refresh_;
    Duration pause_;
    Writer& writer_;
    AfterLook after_look_;
    std::map<StoreWriter::AttemptKey, SlurmJob> stored_;
    FaultLog queue_fault_;
    FaultLog history_fault_;
    FaultLog coordinator_fault_;

    mutable std::mutex mutex_;
    Findings health_;
    Coordinators coordinators_;
    Periodic rounds_;
};

}  // namespace sjoule
