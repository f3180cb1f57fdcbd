#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "core/model/result.hpp"
#include "core/model/units.hpp"
#include "core/system/text_reader.hpp"

namespace sjoule {

// For exec: pointers into `words`, then a null.
std::vector<char*> c_strings(std::vector<std::string>& words);

// It gets three standard streams of its own, and no other descriptor of ours.
struct Command {
    std::vector<std::string> arguments;  // No shell sees them.
    std::vector<std::string> environment;
    Duration timeout{};
    std::string input{};
};

// Its standard output. It is killed at the time-out, or as soon as `abandon` is set.
Result<std::string> run_command(Command command, const std::atomic<bool>& abandon);

struct CommandEnd {
    bool succeeded = false;
    std::string said;  // On either stream.
};

// It may leave a child behind with its output open, as sendmail does. An error means that it never ended.
Result<CommandEnd> await_command(Command command);
// The same, for one whose output matters only if it fails.
Result<> feed_command(Command command);

// Fills some of the buffer and says how much; 0 is the end.
using ReadOutput = ReadBytes;

// The same, with its output read as it comes. It is killed if `consume` stops early. Gives its standard error.
Result<std::string> stream_command(Command command, const std::atomic<bool>& abandon,
                                   const std::function<void(const ReadOutput&)>& consume);

}  // namespace sjoule
