#pragma once

#include "core/model/job_id.hpp"
#include "slurm/sacct/values.hpp"

namespace sjoule::sacct {

struct StepId {
    // In the order in which sacct lists them. `untold` is a step whose suffix was cut off.
    enum class Kind : std::uint8_t { batch, external, interactive, numbered, numbered_but_cut, untold };

    Kind kind = Kind::untold;
    std::uint32_t number = 0;
    std::uint32_t component_after = 0;  // 2 for ".0+1", and 0 for a step that is not heterogeneous.

    auto operator<=>(const StepId&) const = default;
};

struct RowId {
    enum class Form : std::uint8_t { malformed, cut, job, step };

    Form form = Form::malformed;
    JobId job;
    StepId step;
    std::string_view task_list;
};

RowId parse_row_id(std::string_view text);

// What follows the dot.
std::optional<StepId> parse_step_id(std::string_view text);
std::string to_string(const StepId& id);

struct TaskSpan {
    std::uint32_t count = 0;
    std::optional<std::uint32_t> last;  // Unknown if Slurm cut the list short.
};

// Of "1,3,8-10%2".
std::optional<TaskSpan> span_of_tasks(std::string_view list);

enum class Phase : std::uint8_t { waiting, untold, running, ended };

struct State {
    std::string_view word;
    Phase phase = Phase::untold;
};

// Null unless it is one of Slurm's, in any case, perhaps cut short or followed by "by 1234".
const State* find_state(std::string_view text);

// Whether a later release of Slurm might have such a state.
bool could_be_state(std::string_view text);

}  // namespace sjoule::sacct
