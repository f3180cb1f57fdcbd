#pragma once

#include <set>

#include "model/job.hpp"
#include "service/attempts.hpp"

namespace sjoule {

// Each step over all of its nodes, in the order that sacct lists them. `answered` are the nodes whose parts are
// current.
std::vector<StepFigures> merge_steps(const std::vector<Attempt>& attempts, double cpus_per_core,
                                     const std::set<std::string>& answered);

}  // namespace sjoule
