#pragma once

#include "carbon/planner/workload.hpp"
#include "jobs/totals/history_query.hpp"
#include "programs/cli/commands.hpp"

namespace sjoule {

// The jobs that `sjoule simulate` replays.
struct PastJobs {
    std::vector<TraceJob> jobs;  // In the order of submission. There is at least one.
    double idle_watts = 0;       // Of a unit, by the site's model.
    Count size;                  // Of the cluster, if the history says.
    bool is_dated = true;
    std::vector<std::string> notes;
};

// From an SWF file, a dump, the hub or sacct. Their sizes are in `call.unit`.
Result<PastJobs> load_past_jobs(const SimulateCall& call, const HistoryQuery& query, const Settings& settings);

}  // namespace sjoule
