#pragma once

#include <algorithm>

#include "core/model/job_summary.hpp"

namespace sjoule {

// All of a failed job's energy. Of any other, the idle power of its hardware times the share that it left unused,
// which for a GPU job is that of its GPUs. A timeout is no failure, since many jobs checkpoint and mean to meet one.
inline void set_waste(JobSummary& job, Real held_joules, Real gpu_use) {
    const bool failed = job.state == "FAILED" || job.state == "OUT_OF_MEMORY" || job.state == "NODE_FAIL";
    const bool has_gpus = job.gpus.value_or(0) > 0;
    const Real use = has_gpus ? gpu_use : job.cpu_efficiency;
    if (failed) {
        job.wasted_joules = job.joules;
        job.waste_cause = WasteCause::failure;
    } else if (held_joules && use) {
        job.wasted_joules = *held_joules * (1 - std::min(*use, 1.0));
        job.waste_cause = has_gpus ? WasteCause::idle_gpus : WasteCause::idle_cpus;
    }
}

}  // namespace sjoule
