#pragma once

#include <functional>

#include "core/model/hook_event.hpp"

namespace sjoule {

// Fills in what Slurm's environment for a prolog or an epilog says of the job. A variable that is not set is empty.
void read_job_variables(const std::function<std::string(const char* name)>& variable, HookEvent& event);

}  // namespace sjoule
