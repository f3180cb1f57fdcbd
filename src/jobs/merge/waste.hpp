#pragma once

#include <algorithm>

#include "core/model/job_record.hpp"

namespace sjoule {

// A failed job wasted all of its energy. Any other job wasted the idle power of its hardware, times the share that it
// left unused. For a GPU job that is the share of its GPUs. A timeout is not a failure here, since many jobs
// checkpoint and mean to reach their limit.
inline WasteFigures waste_of(const JobRecord& job, Real held_joules, Real gpu_use) {
    const Real joules = job.used.energy.joules;
    if (is_one_of(job.state, JobState::failed, JobState::out_of_memory, JobState::node_fail))
        return joules ? WasteFigures{joules, WasteCause::failure} : WasteFigures{};
    const bool has_gpus = job.gpu_count > 0;
    const Real use = has_gpus ? gpu_use : job.used.cpu.efficiency;
    if (!held_joules || !use) return {};
    return {*held_joules * (1 - std::min(*use, 1.0)), has_gpus ? WasteCause::idle_gpus : WasteCause::idle_cpus};
}

}  // namespace sjoule
