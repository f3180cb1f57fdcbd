#pragma once

#include "carbon/planner/workload.hpp"
#include "core/model/job.hpp"
#include "core/model/result.hpp"

namespace sjoule {

struct SwfTrace {
    std::vector<TraceJob> jobs;  // Their sizes are processors, and they have no watts. A limit of 0 is unknown.
    bool is_dated = false;       // If not, its times count from 1970.
    Count processors;
    std::int64_t jobs_that_never_ran = 0;
};

// The Standard Workload Format of the Parallel Workloads Archive. An error names its line.
Result<SwfTrace> read_swf(std::string_view text);

}  // namespace sjoule
