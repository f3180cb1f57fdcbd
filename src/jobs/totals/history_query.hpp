#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/totals/job_filter.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/usage.hpp"

namespace sjoule {

// A question about many jobs, the same to a hub as to a dump. Each answer uses the members that concern it.
struct HistoryQuery {
    JobFilter filter;
    bool all_users = false;  // The whole cluster, as far as the asker may know of it.
    Groupings by;
    TimeZone zone;
    std::optional<double> price_per_kwh;  // In place of the site's.
    JobOrder order = JobOrder::time;
    std::size_t most_jobs = 0;  // 0 is all.
    bool fold_arrays = true;
    std::string after;  // A page's cursor.
    bool with_hardware = false;
    std::string run{};            // A run of a workflow, as the user named it.
    bool run_may_be_job = false;  // A job's id then means that job or array, and not the run that it is in.
    bool with_spans = false;      // When each job's energy was used, so that the asker can count its carbon.
    bool with_trial = false;

    bool operator==(const HistoryQuery&) const = default;
};

}  // namespace sjoule
