#pragma once

#include "core/model/job.hpp"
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
};

// The same energy, for a time in which a part of the job's hardware was not counted.
inline EnergyShare without_coverage(EnergyShare energy) {
    energy.covered = energy.covered_whole = {};
    return energy;
}

Resources publish(const RawFigures& tally);
GpuFigures publish(const GpuUsage& gpu, const std::string& node);

Real ratio(Real part, Real whole);

std::optional<Outcome> describe_outcome(std::optional<int> wait_status, Count oom_kills);

// The highest power of all nodes together, at the series' own resolution, and the mean in slices.
void add_power_over_time(const std::vector<NodeSeries>& series, PowerFigures& power);

}  // namespace sjoule
