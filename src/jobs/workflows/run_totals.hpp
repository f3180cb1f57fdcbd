#pragma once

#include "jobs/advice/user_record.hpp"
#include "jobs/workflows/short_jobs.hpp"
#include "jobs/workflows/workflow_report.hpp"

namespace sjoule {

// Adds up the jobs of one run, which may come in any order.
class RunTotals {
public:
    RunTotals(const AdviceSettings& settings, bool keep_spans, MemorySampler sampler = MemorySampler::slurm);

    // `inner_run` is the run of an engine that a tag's job is in.
    void add(const JobSummary& job, std::optional<std::size_t> inner_run = {});
    // The report lacks what only the source of its jobs knows: `site` and `intensity_source`.
    WorkflowReport finish(Run run, const std::string& usual_cluster) &&;

private:
    struct Ending {
        std::size_t task_key = 0;
        WallTime submit;
        WallTime end;
        bool needs_retry = false;
    };

    struct LoadSums {
        rules::JobStarts starts;
        Burdens pressing{};  // Of the jobs that kept up the rate at which each counts.
        ServiceLoad load;
    };

    struct Task {
        TaskRow row;
        RequestSizer sizer;
        LoadSums load;
        ShortJobs short_jobs;
        std::vector<double> completed_seconds;
        std::vector<double> other_seconds;
        std::vector<Ending> endings;
        bool hides_retries = false;
    };

    Task& task_of(const JobSummary& job, const WorkflowLabels& labels);
    void add_load(LoadSums& sums, const JobSummary& job) const;
    void add_repeat(const JobSummary& job, std::optional<std::size_t> inner_run);
    ServiceLoad graded(LoadSums& sums) const;
    [[nodiscard]] Repeats repeats(const Run& run) const;
    static Count retries_in(Task& task);

    struct Repeat {
        Real joules;
        Real seconds;
        Real joules_per_unit;
    };

    const AdviceSettings& settings_;
    rules::JobCriteria criteria_;
    bool keep_spans_;
    MemorySampler sampler_;
    std::map<std::pair<std::optional<Engine>, std::string>, Task> tasks_;
    JobSums sums_;
    LoadSums load_;
    HardwareFinder hardware_;
    std::vector<TimeSpan> spans_;
    std::vector<Repeat> completed_jobs_;
    std::map<std::size_t, JobSums> inner_runs_;
};

}  // namespace sjoule
