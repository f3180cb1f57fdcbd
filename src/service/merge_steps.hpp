#pragma once

#include "model/job.hpp"
#include "service/attempts.hpp"

namespace sjoule {

// Each step over all of its nodes, in the order that sacct lists them.
std::vector<StepFigures> merge_steps(const std::vector<Attempt>& attempts, double cpus_per_core);

}  // namespace sjoule
