#pragma once

#include "core/model/finding.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// Sets what sjoule reads of each GPU beside what nvidia-smi prints, at rest and under two loads that each last that
// long.
Findings compare_with_nvidia_smi(const Settings& settings, Duration length);

}  // namespace sjoule
