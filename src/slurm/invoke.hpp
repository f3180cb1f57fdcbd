#pragma once

#include <atomic>

#include "settings/settings.hpp"

namespace sjoule {

// What one of Slurm's commands prints, with times in Unix seconds. It is killed as soon as `abandon` is set.
Result<std::string> invoke_slurm(const SlurmSettings& settings, std::vector<std::string> arguments, Duration timeout,
                                 const std::atomic<bool>& abandon = false);

}  // namespace sjoule
