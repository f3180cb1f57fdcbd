#pragma once

#include "model/usage.hpp"

namespace sjoule {

struct MemoryLevel {
    std::int64_t bytes = 0;  // Anonymous plus shared.
    std::optional<std::int64_t> cache_bytes;
};

struct StepReading {
    std::optional<MemoryLevel> memory;
    std::optional<std::int64_t> kernel_peak_bytes;  // Never misses a spike, but counts page cache too.
    std::optional<std::int64_t> oom_kills;
    std::optional<std::int64_t> read_bytes;
    std::optional<std::int64_t> write_bytes;
};

// Where all of a step's processes are: on v2, or in the freezer's hierarchy of v1.
struct StepCgroup {
    std::uint64_t id = 0;
    bool v2 = false;
};

// Reads the running totals of one step. `reaped` is what its finished tasks are known to have used.
class StepProbe {
public:
    StepProbe() = default;
    StepProbe(const StepProbe&) = delete;
    StepProbe& operator=(const StepProbe&) = delete;
    virtual ~StepProbe() = default;

    [[nodiscard]] virtual std::optional<Duration> cpu_time(const Reaped& reaped) = 0;
    [[nodiscard]] virtual StepReading read(const Reaped& reaped) = 0;
    // For most samples: it may leave out the peak and the kills, which keep until the next read().
    [[nodiscard]] virtual StepReading glance(const Reaped& reaped) { return read(reaped); }
    // The whole job's on this node, which includes files in /dev/shm that ended steps left behind.
    [[nodiscard]] virtual std::optional<MemoryLevel> job_memory() { return std::nullopt; }
    // Slurm suspends a job by freezing each of its steps.
    [[nodiscard]] virtual bool frozen() { return false; }
    [[nodiscard]] virtual std::optional<StepCgroup> cgroup() const { return std::nullopt; }
};

}  // namespace sjoule
