#pragma once

#include "jobs/advice/advice_settings.hpp"
#include "jobs/workflows/workflow_report.hpp"

namespace sjoule {

// The jobs of one rule that completed within the site's limit for a short job.
struct ShortJobs {
    std::int64_t count = 0;
    double seconds = 0;

    void add(double elapsed_seconds) {
        ++count;
        seconds += elapsed_seconds;
    }
};

// Gives a `group_size` to each rule whose jobs should be grouped, and adds advice with its engine's setting.
// `short_jobs` has one entry for each of the report's tasks.
void advise_on_short_jobs(WorkflowReport& report, const std::vector<ShortJobs>& short_jobs,
                          const AdviceSettings& settings);

}  // namespace sjoule
