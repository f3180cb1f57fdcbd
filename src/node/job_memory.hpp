#pragma once

#include <map>

#include "node/step_watch.hpp"

namespace sjoule {

using StepWatches = std::map<std::string, StepWatch>;

// A job's memory on one node. Its cgroup holds a little more than its steps do, or a lot more if they have left files
// in /dev/shm. Where it is only a little, the sum of the steps serves between whole readings.
class JobMemory {
public:
    // After each running step has been read.
    std::optional<MemoryLevel> read_whole(StepWatches& steps);
    // Glances at each running step.
    std::optional<MemoryLevel> glance(StepWatches& steps);

private:
    std::optional<MemoryLevel> beyond_steps_;
};

}  // namespace sjoule
