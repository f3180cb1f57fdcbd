#pragma once

#include <atomic>

#include "core/system/command.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// One of Slurm's commands, set to print times in Unix seconds and lists in full.
Command slurm_command(const SlurmSettings& settings, std::vector<std::string> arguments, Duration timeout);

// What it prints. It is killed as soon as `abandon` is set.
inline Result<std::string> invoke_slurm(const SlurmSettings& settings, std::vector<std::string> arguments,
                                        Duration timeout, const std::atomic<bool>& abandon = false) {
    return run_command(slurm_command(settings, std::move(arguments), timeout), abandon);
}

}  // namespace sjoule
