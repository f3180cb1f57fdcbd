#pragma once

#include "core/model/finding.hpp"
#include "saving/worker/time_limits.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// Decides which jobs may be slowed, and tells their nodes. It works just after each look at the queue.
class PermitWorker {
public:
    struct Nodes {
        std::function<OffersByJob()> offers;
        std::function<void(PermitsByNode)> send_permits;
    };

    PermitWorker(const Settings& settings, WriteQueue& writer, const Clock& clock, Nodes nodes);

    void serve(const std::vector<const SlurmJob*>& queue, Slurm& slurm);
    // The partitions are empty until Slurm has listed them.
    [[nodiscard]] Findings health(const Partitions& partitions) const;

private:
    // What is kept of a job that has a tuner.
    struct Tuned {
        std::string node;
        std::optional<double> learned_level;
    };
    using Attempt = StoreReader::AttemptKey;

    SlowingPermit decide(const SlurmJob& job, const OffersByNode& offers, Slurm& slurm);
    Tuned choose_tuner(const SlurmJob& job, const OffersByNode& offers, double allowed_slowdown);

    const Settings& settings_;
    const Clock& clock_;
    Nodes nodes_;
    TimeLimits limits_;
    std::map<Attempt, Tuned> tuned_;
    std::set<Attempt> logged_;
    std::map<std::optional<std::uint32_t>, std::vector<JobSummary>> tuned_before_;  // By uid, for one round.

    mutable std::mutex mutex_;
    std::string fault_;
};

}  // namespace sjoule
