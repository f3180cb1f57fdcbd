#pragma once

#include <map>

#include "jobs/workflows/nextflow_trace.hpp"
#include "jobs/workflows/workflow_report.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// The run of a Nextflow trace. A task has the figures of its Slurm job, or else an estimate from the trace's own.
class TracedRun {
public:
    // The trace must outlive it.
    explicit TracedRun(const NextflowTrace& trace);

    [[nodiscard]] std::vector<JobId> job_ids() const;
    // From the first task's submission to the last one's end. Empty if the trace has no times.
    [[nodiscard]] std::optional<TimeSpan> span() const;

    // It keeps the job if that ran one of the tasks.
    void offer(const JobSummary& job);
    // `grid` is for the tasks that have no job.
    [[nodiscard]] WorkflowReport finish(const Settings& settings, const IntensitySeries& grid,
                                        const std::string& usual_cluster) const;

private:
    const NextflowTrace& trace_;
    std::multimap<std::string, std::size_t> tasks_by_job_;
    std::vector<std::vector<JobSummary>> jobs_;  // For each task, the attempts of its job.
};

}  // namespace sjoule
