#pragma once

#include <functional>
#include <set>

#include "core/model/job.hpp"
#include "core/model/usage.hpp"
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
    // These divide a part's energy at the marks that only other nodes got. Without them it is divided by time.
    std::function<std::vector<Series>(const NodeUsage&)> series_of{};
    std::function<std::map<WallTime, Microjoules>(const NodeUsage&)> quarters_of{};
};

// One job from an attempt, or from one attempt for each of its components.
Job merge_job(const std::vector<Attempt>& attempts, const MergeContext& context);

// The same record for a command that `sjoule run` measured, which Slurm knows nothing of.
Job describe_command(const UsageUpdate& measured, int wait_status);

// The parts of merge_job().

// Each step over all of its nodes, in the order that sacct lists them. `answered` are the nodes whose parts are
// current. `without_gpus` are the parts whose energy lacks the job's GPUs.
std::vector<StepFigures> merge_steps(const std::vector<Attempt>& attempts, double cpus_per_core,
                                     const std::set<std::string>& answered,
                                     const std::set<const NodeUsage*>& without_gpus);

// Sets the file operations and the traffic of a job and of its nodes, which must be listed already.
void merge_files(const std::vector<const NodeUsage*>& parts, Job& job);

// Sets the counters of a job and of its steps, whose other figures must be there already.
void merge_counters(const std::vector<const NodeUsage*>& parts, Job& job);

}  // namespace sjoule
