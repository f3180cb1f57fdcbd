#pragma once

#include "jobs/timeline/timeline.hpp"

namespace sjoule {

// The steps as bars in a few lanes. Those that are too short or too many to tell apart share a bar.
std::vector<StepBar> lay_out_steps(const std::vector<StepFigures>& steps, WallTime start, double seconds);

}  // namespace sjoule
