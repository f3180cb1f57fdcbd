#pragma once

#include "core/model/result.hpp"
#include "jobs/advice/job_advice.hpp"
#include "jobs/merge/attempts.hpp"
#include "jobs/merge/merge.hpp"
#include "jobs/merge/site.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// Whether accounting is the best that is known of the attempt. Our own measurements win.
bool only_accounted(const Attempt& attempt);

// The whole record of a job, with its waste and advice.
Job describe_job(const std::vector<Attempt>& attempts, const MergeContext& context, const Site& site);

// What one node can say of a job without the hub.
Result<Job> describe_own_node(const JobRequest& request, const Viewer& viewer, std::vector<UsageUpdate> snapshots,
                              const Settings& settings, WallTime now);

// One job for each of the waiting tasks that share a record, or the record itself if Slurm cut their list short.
std::vector<Job> each_task_of(Job shared_record, std::uint32_t array, std::string_view task_list);

// One job from the accounting of an attempt, or of one attempt for each of its components. It has no advice yet.
Job describe_accounted(const std::vector<Attempt>& attempts, const Settings& settings, AdviceFacts& facts);

}  // namespace sjoule
