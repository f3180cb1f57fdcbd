#pragma once

#include "site/plan/job_waste.hpp"
#include "site/plan/power_down.hpp"

namespace sjoule {

// One of the levers that change jobs, in the covered time.
struct JobLever {
    LeverSaving saving;
    double found_joules = 0;   // All that may be waste of its kind, or all that could be slowed.
    std::int64_t jobs = 0;     // Those that `saving.likely` is from.
    double judged_joules = 0;  // Of the jobs that show whether they have such waste.
    double unjudged_joules = 0;
};

struct JobSavings {
    JobLever failures;
    JobLever idle_gpus;
    JobLever idle_cpus;
    JobLever slowing;
    double joules = 0;  // Of all jobs.
    double modelled_joules = 0;
    double joules_while_full = 0;

    bool has_measured_gpus = false;
};

// `inventory` is null if the nodes are unknown. Otherwise `pools` has one entry for each of its pools.
JobSavings add_up_job_savings(const SiteRecords& records, const std::vector<JobWaste>& wastes,
                              const Inventory* inventory, const std::vector<PoolOutlook>& pools,
                              const SiteSettings& site);

}  // namespace sjoule
