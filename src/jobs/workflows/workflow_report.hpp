#pragma once

#include "carbon/planner/footprint.hpp"
#include "core/model/job.hpp"
#include "core/model/site.hpp"
#include "jobs/advice/level.hpp"
#include "jobs/requests/sizing.hpp"
#include "jobs/totals/hardware.hpp"
#include "jobs/totals/tally.hpp"
#include "jobs/workflows/runs.hpp"

// What `sjoule workflow` and `sjoule compare` print from.
namespace sjoule {

// What the jobs of a run, or of one of its rules, add up to. Each attempt of a requeued job counts as a job.
struct JobSums {
    Tally tally;
    EnergyFigures parts;  // Only the joules by part. Each is unknown unless every job with energy has its parts.
    std::int64_t failed = 0;
    std::int64_t cancelled = 0;
    std::int64_t unfinished = 0;
    std::int64_t running = 0;
    std::int64_t awaited = 0;  // Those for which awaits_slurm() holds.
    std::optional<WallTime> start;
    std::optional<WallTime> until;
    Real job_seconds;
    // Of the jobs that reported their work.
    Real work_units;
    double work_joules = 0;

    void add(const JobSummary& job);

    [[nodiscard]] Real elapsed_seconds() const;
    [[nodiscard]] Real joules_per_unit() const;
    // In the form that a job has them.
    [[nodiscard]] EnergyFigures energy() const;
};

// By the three levels of CSC's guidance for workflows.
struct ServiceLoad {
    Count steps;
    Count slurm_queries;
    Count shared_files;  // A file counts once for each job that opened it.
    rules::Level slurm = rules::Level::fine;
    std::optional<rules::Level> file_system;  // Unknown if file operations were not counted.
};

// A rule, a process, or the jobs of one name.
struct TaskRow {
    Text name;
    std::optional<Engine> engine;
    JobSums sums;
    Count retries;  // Unknown if some job failed, and the names do not show which job took its place.
    // Of the jobs that completed, if any did.
    Real median_seconds;
    Real longest_seconds;
    // The highest of any job.
    Count peak_bytes;
    Count allocated_bytes;
    Count limit_seconds;
    Count cpus;
    ServiceLoad load;
    Suggestion suggested;
    Count group_size;  // How many of its jobs should share one Slurm job, if they are many and short.
    PowerShape spans;  // Only if they were asked for.
};

// How many jobs ran at once.
struct Concurrency {
    std::int64_t peak = 0;
    Real mean;
    double slice_seconds = 0;
    std::vector<std::int64_t> peaks;  // Of equal slices from the first start to the last end.
};

struct Scatter {
    std::int64_t count = 0;
    double mean = 0;
    Real deviation;  // The sample's standard deviation.
    double least = 0;
    double most = 0;
};

// Of the completed tasks of an array, the completed jobs of one name under a tag, or the runs under a tag.
struct Repeats {
    std::optional<Scatter> joules;
    std::optional<Scatter> seconds;
    std::optional<Scatter> joules_per_unit;
};

struct WorkflowReport {
    Run run;
    JobSums sums;
    Count retries;
    ServiceLoad load;
    std::vector<TaskRow> tasks;  // By energy.
    Concurrency concurrency;
    Repeats repeats;
    std::vector<Advice> advice;
    std::vector<std::string> notes;
    SiteSettings site;
    std::string intensity_source;
    HardwareUsed hardware;
};

struct RunRow {
    Run run;
    JobSums sums;
};

struct RunList {
    std::vector<RunRow> rows;  // By their last submissions, oldest first.
    std::int64_t more_rows = 0;
    SiteSettings site;
    std::string intensity_source;
};

// Its suggested requests as that engine's settings. It fails if the run has no rule of that engine.
Result<std::string> engine_settings_of(const WorkflowReport& report, Engine engine, bool groups_short_jobs);

// Counts the carbon of a report that has its spans again, by other intensities.
void recount_carbon(WorkflowReport& report, const GridIntensity& grid);

}  // namespace sjoule
