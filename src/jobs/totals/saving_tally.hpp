#pragma once

#include "core/model/job_record.hpp"

namespace sjoule {

// What slowing has saved in some jobs. Losses count as negative savings.
struct SavingTally {
    std::int64_t accepted_jobs = 0;
    std::int64_t slowed_jobs = 0;
    // These three count slowed jobs.
    std::int64_t unknown_jobs = 0;
    std::int64_t partly_known_jobs = 0;  // Their time under a ceiling is left out.
    std::int64_t estimated_jobs = 0;
    double joules = 0;
    double squared_errors = 0;
    // From what is assumed of nodes without a meter. It is wrong in the same way for all jobs, so it does not cancel.
    double common_error_joules = 0;

    void add(const JobRecord& job, double share);
    void add(const SavingTally& other, double share);

    // Both are unknown if no job accepted a slowdown, or if some were slowed and none of those has a figure.
    [[nodiscard]] Real saved_joules() const;
    [[nodiscard]] Real error_joules() const;
};

}  // namespace sjoule
