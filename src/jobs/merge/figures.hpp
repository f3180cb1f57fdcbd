#pragma once

#include <algorithm>

#include "core/model/full_speed.hpp"
#include "core/model/job.hpp"
#include "core/model/job_record.hpp"
#include "core/model/usage.hpp"

// From what was recorded to what is published: whole joules and rounded ratios.
namespace sjoule {

// What a job, or one of its nodes or steps, had and used.
struct RawFigures {
    EnergyShare energy;
    Consumption consumption;
    Duration held{};  // Node time.
    std::optional<double> cpu_seconds_held;
    std::optional<std::int64_t> allocated_memory_bytes;
    bool lacks_cpu_time = false;  // Its CPU time is a lower bound, which gives no efficiency.
};

// Slurm counts a job as suspended a moment before it freezes it, and some processes work on until then.
double cpu_seconds_held(double cpus, Duration length, Duration suspended, const Consumption& used);

// The same energy, for a time in which a part of the job's hardware was not counted.
inline EnergyShare without_coverage(EnergyShare energy) {
    energy.covered = energy.covered_whole = {};
    return energy;
}

Resources publish(const RawFigures& tally);
GpuFigures publish(const GpuUsage& gpu, const std::string& node);

// `time_shares` has the part of the run for which each GPU was held. `mean_count` is the mean over the run, and
// includes the GPUs of nodes that sent no readings.
GpuTotals total_of(const std::vector<GpuFigures>& gpus, const std::vector<double>& time_shares, Real mean_count);

Real ratio(Real part, Real whole);

std::optional<Outcome> describe_outcome(std::optional<int> wait_status, Count oom_kills);

// The highest power of all nodes together, at the series' own resolution, and the mean in slices.
void add_power_over_time(const std::vector<NodeSeries>& series, PowerFigures& power);

// A failed job wasted all of its energy. Any other job wasted the idle power of its hardware, times the share that it
// left unused. For a GPU job that is the share of its GPUs. A timeout is not a failure here, since many jobs
// checkpoint and mean to reach their limit. The time that we added by slowing the job is not its waste.
inline WasteFigures waste_of(const JobRecord& job, Real held_joules, Real gpu_use) {
    const Real joules = job.used.energy.joules;
    if (is_one_of(job.state, JobState::failed, JobState::out_of_memory, JobState::node_fail))
        return joules ? WasteFigures{joules, WasteCause::failure} : WasteFigures{};
    const bool has_gpus = job.gpu_count > 0;
    const Real use = has_gpus ? gpu_use : job.used.cpu.efficiency;
    if (!held_joules || !use) return {};
    return {*held_joules * own_share_of_time(job) * (1 - std::min(*use, 1.0)),
            has_gpus ? WasteCause::idle_gpus : WasteCause::idle_cpus};
}

}  // namespace sjoule
