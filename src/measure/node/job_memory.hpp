#pragma once

#include <map>

#include "measure/node/step_watch.hpp"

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
    // After either of those, with the level that it gave.
    void follow_peak(const MemoryLevel& level, StepWatches& steps, const Consumption& totals);
    // After each running step has been read, and the peak followed.
    void note_mapped_files(const StepWatches& steps);
    void resume(const Consumption& totals) { peak_.resume(totals); }
    void end_step(const StepWatch& step, const Consumption& totals);

    [[nodiscard]] const MemoryPeak& peak() const { return peak_; }

private:
    MemoryPeak peak_;
    std::optional<MemoryLevel> beyond_steps_;
};

}  // namespace sjoule
