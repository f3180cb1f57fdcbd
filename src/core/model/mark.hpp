#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/result.hpp"

// What a job says with `sjoule mark`, and the datagram that carries it. docs/phases.md publishes that format.
namespace sjoule {

// Holds the path of the socket that takes a job's marks.
constexpr const char* marks_variable = "SJOULE_MARKS";
// In the agent's run_dir. It has a socket for each running job, named by the job's raw id.
constexpr const char* marks_folder_name = "/marks";

constexpr std::size_t longest_phase_name_bytes = 64;
constexpr std::size_t most_phase_marks = 256;

// The time before the first mark, and the time after the last mark that was kept.
constexpr std::string_view first_phase_name = "(start)";
constexpr std::string_view overflow_phase_name = "(later phases)";

// It has either a phase or a count of units.
struct Mark {
    std::string step;  // Empty in a batch script, and outside Slurm.
    std::string rank;
    std::string phase;
    std::optional<double> units_done;
};

// Printable, and cut to the longest name.
Result<std::string> phase_name_in(std::string_view text);
Result<double> units_in(std::string_view text);

// "STEP.RANK phase NAME" or "STEP.RANK done N"
std::string encode_mark(const Mark& mark);
std::optional<Mark> decode_mark(std::string_view datagram);

}  // namespace sjoule
