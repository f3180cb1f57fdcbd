#pragma once

#include "core/model/job_id.hpp"
#include "settings/plugin_options.hpp"

namespace sjoule::spank {

// At a job's end: if its clocks or power limits may still be lowered, runs `sjouled --restore` and waits a few seconds
// for it. The agent may be dead, and the next job must not get a slowed device. With no journal it costs one stat.
void restore_controls(const Options& options, RawJobId job, bool steps_may_run);

}  // namespace sjoule::spank
