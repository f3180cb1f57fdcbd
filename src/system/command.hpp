#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "model/result.hpp"
#include "model/units.hpp"

namespace sjoule {

// For exec: pointers into `words`, then a null.
std::vector<char*> c_strings(std::vector<std::string>& words);

struct Command {
    std::vector<std::string> arguments;  // No shell sees them.
    std::vector<std::string> environment;
    Duration timeout{};
};

// Its standard output. It is killed at the time-out, or as soon as `abandon` is set.
Result<std::string> run_command(Command command, const std::atomic<bool>& abandon);

}  // namespace sjoule
