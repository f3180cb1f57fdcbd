#pragma once

#include "core/model/site.hpp"
#include "jobs/merge/attempts.hpp"
#include "policy/decision/alerts.hpp"
#include "policy/decision/reports.hpp"
#include "store/database/running_cache.hpp"

namespace sjoule {

// Only the members about rules are set.
JobPolicyStatus policy_status_of(const TrackedJob& job);

// The figures of a running attempt so far.
JobPolicyStatus figures_of(const Attempt& attempt, const SiteSettings& site);

// Those figures in words, for an admin's own warning.
std::string evidence_by_hand(const JobPolicyStatus& figures, const Attempt& attempt, const SiteSettings& site);

// Which stored readings can pass for the present.
struct FreshReadings {
    WallTime since;       // A node that has sent nothing after this is silent.
    Duration interval{};  // The longest between two readings.
};

// The figures of the running attempts with one raw id, each with the time of its submission.
using RunningFigures = RunningCache<std::vector<std::pair<WallTime, JobPolicyStatus>>>;

// Those that hold GPUs or that a rule is for, by the GPU-hours that they have wasted.
std::vector<JobPolicyStatus> running_job_statuses(const StoreReader& store,
                                                  const std::map<StoreReader::AttemptKey, JobPolicyStatus>& judged,
                                                  const SiteSettings& site, const FreshReadings& fresh,
                                                  RunningFigures& cache);

struct PolicyLogQuery {
    std::optional<JobId> id;
    Text user;
    std::optional<WallTime> since;
    std::optional<WallTime> until;
    std::int64_t before = std::numeric_limits<std::int64_t>::max();
    std::size_t most = 0;
};

// Others than admins see the rows of the jobs that they may see, but none that were only observed.
PolicyLogPage read_policy_log(const StoreReader& store, const PolicyLogQuery& question, const Viewer& viewer);

}  // namespace sjoule
