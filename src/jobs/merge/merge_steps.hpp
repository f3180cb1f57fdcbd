#pragma once

#include <set>

#include "core/model/job.hpp"
#include "jobs/merge/attempts.hpp"

namespace sjoule {

// Each step over all of its nodes, in the order that sacct lists them. `answered` are the nodes whose parts are
// current. `without_gpus` are the parts whose energy lacks the job's GPUs.
std::vector<StepFigures> merge_steps(const std::vector<Attempt>& attempts, double cpus_per_core,
                                     const std::set<std::string>& answered,
                                     const std::set<const NodeUsage*>& without_gpus);

}  // namespace sjoule
