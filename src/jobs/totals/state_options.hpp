#pragma once

#include "core/model/job_state.hpp"
#include "core/model/result.hpp"

// States as people give them, on the command line and in the portal.
namespace sjoule {

// A state's name or Slurm's code for it, in any case. An error names the option.
Result<JobState> state_option(std::string_view option, std::string_view text);

// "FAILED,TIMEOUT,...": every state for which is_failure() holds.
std::string failed_state_names();

}  // namespace sjoule
