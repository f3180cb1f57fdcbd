#pragma once

#include <set>

#include "core/model/job.hpp"
#include "jobs/merge/attempts.hpp"

namespace sjoule {

struct MergeContext {
    std::string cluster;
    WallTime now;
    bool ending = false;
    std::set<std::string> answered;    // The nodes whose parts are current.
    bool may_ask_nodes = true;         // An agent that answers without the hub knows only its own node.
    std::vector<RawJobId> components;  // Those that the job is said to have.
    std::vector<NodeSeries> series;
};

// One job from an attempt, or from one attempt for each of its components.
Job merge_job(const std::vector<Attempt>& attempts, const MergeContext& context);

// The same record for a command that `sjoule run` measured, which Slurm knows nothing of.
Job describe_command(const UsageUpdate& measured, int wait_status);

}  // namespace sjoule
