#pragma once

#include <string>
#include <vector>

#include "model/result.hpp"
#include "model/usage.hpp"
#include "settings/settings.hpp"

namespace sjoule {

struct CommandRun {
    UsageUpdate measured;
    int wait_status = 0;
    // Why it could not be started. The status is then 126 or 127, as in a shell.
    std::optional<Error> start_error;
};

// Runs a command and measures it with all of its descendants, passing signals on to it.
// `claim_gpus` charges it with every visible GPU instead of those that its processes are seen on.
CommandRun measure_command(const std::vector<std::string>& arguments, const Settings& settings, bool claim_gpus);

}  // namespace sjoule
