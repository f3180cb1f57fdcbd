#pragma once

#include "api/client/accounting.hpp"
#include "carbon/planner/workload.hpp"
#include "jobs/totals/history_query.hpp"

namespace sjoule {

// Where the jobs come from: an SWF file if one is named, or else a dump, the hub or sacct.
struct PastJobSource {
    std::string swf;
    DumpChoice dump;
    HistoryQuery query;
    std::string unit;  // Sizes are counted in this: "CPU", "node" or "GPU".
};

// The jobs that `sjoule simulate` replays.
struct PastJobs {
    std::vector<TraceJob> jobs;  // In the order of submission. There is at least one.
    double idle_watts = 0;       // Of a unit, by the site's model.
    Count size;                  // Of the cluster, if the history says.
    bool is_dated = true;
    std::vector<std::string> notes;
};

Result<PastJobs> load_past_jobs(const PastJobSource& source, const Settings& settings);

}  // namespace sjoule
