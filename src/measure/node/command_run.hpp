#pragma once

#include <string>
#include <vector>

#include "core/model/result.hpp"
#include "core/model/usage.hpp"
#include "settings/settings.hpp"

namespace sjoule {

struct CommandRun {
    UsageUpdate measured;
    int wait_status = 0;
    // Why it could not be started. The status is then 126 or 127, as in a shell.
    std::optional<Error> start_error;
};

struct CommandOptions {
    // Charges it with every visible GPU instead of those that its processes are seen on.
    bool claim_gpus = false;
    std::string counters;  // A sound value of --energy-counters, or empty.
};

// Runs a command and measures it with all of its descendants, passing signals on to it.
CommandRun measure_command(const std::vector<std::string>& arguments, const Settings& settings,
                           const CommandOptions& options);

}  // namespace sjoule
