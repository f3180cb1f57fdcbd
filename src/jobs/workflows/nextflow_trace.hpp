#pragma once

#include "core/model/job_record.hpp"
#include "core/model/result.hpp"
#include "core/model/time_zone.hpp"

// The file that `nextflow run -with-trace` writes.
namespace sjoule {

struct TraceTask {
    std::string process;
    std::string name;          // "PROCESS (tag)", or else the process.
    std::optional<JobId> job;  // Its native_id, if that could be a Slurm job's.
    std::optional<JobState> state;
    std::optional<WallTime> submit;
    std::optional<WallTime> start;
    Real run_seconds;
    Real busy_cpus;
    Count peak_bytes;
    // What it asked for.
    Count cpus;
    Count memory_bytes;
    Count limit_seconds;
};

struct NextflowTrace {
    std::vector<TraceTask> tasks;
    std::int64_t cached_tasks = 0;  // An earlier run did their work, so they are not in `tasks`.
    std::int64_t skipped_rows = 0;
    std::vector<std::string> warnings;  // Each begins with its line.
};

// Takes any of its fields in any order, raw or readable. `zone` is that of the readable dates.
Result<NextflowTrace> read_nextflow_trace(std::string_view text, const TimeZone& zone);

}  // namespace sjoule
