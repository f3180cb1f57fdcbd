#pragma once

#include <mutex>

#include "core/model/finding.hpp"
#include "core/system/log.hpp"
#include "policy/decision/reports.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// The policy in force, and how it is faring. Any thread may read it.
class ActivePolicy {
public:
    using JobStatuses = std::map<StoreReader::AttemptKey, JobPolicyStatus>;
    using Load = std::function<Result<Policy>()>;

    ActivePolicy(Policy first, Load load) : load_{std::move(load)}, policy_{std::move(first)} {}

    // A change counts once it has been read twice running, since a file may be caught half written.
    void reload();
    // False while a change waits for its second reading.
    [[nodiscard]] bool is_settled() const { return !candidate_; }
    // At the end of each round.
    void publish(JobStatuses job_statuses, Names faults, bool paused, Duration round_took);

    [[nodiscard]] Policy policy() const;
    [[nodiscard]] JobStatuses job_statuses() const;
    [[nodiscard]] Findings health() const;
    // Empty until the first round has ended.
    [[nodiscard]] std::optional<Duration> last_round_took() const;

private:
    Load load_;
    std::optional<Policy> candidate_;
    FaultLog round_log_;

    mutable std::mutex mutex_;
    Policy policy_;
    FaultLog file_log_;
    JobStatuses job_statuses_;
    Names faults_;
    bool paused_ = false;
    std::optional<Duration> round_took_;
};

}  // namespace sjoule
