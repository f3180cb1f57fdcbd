#pragma once

#include <tuple>

#include "jobs/advice/advice_settings.hpp"
#include "jobs/advice/job_set.hpp"

// What is kept of one user's jobs while habits are looked for.
namespace sjoule::rules {

struct JobGroup {
    std::int64_t jobs = 0;
    Count steps;
    double seconds = 0;
    std::string account;  // Empty if several.

    void add(const JobSummary& job);
};

// Jobs whose number matters within a window of time. It keeps 12 bytes of each.
class JobStarts {
public:
    enum class By : std::uint8_t { jobs, steps, both };

    void add(const JobSummary& job);
    // Jobs with no known time make one more window.
    [[nodiscard]] JobGroup busiest(std::chrono::seconds window, By by);
    [[nodiscard]] const JobGroup& all() const { return all_; }

private:
    struct Start {
        std::uint32_t unix_seconds;
        std::uint32_t steps;
        float seconds;
    };

    JobGroup all_;
    JobGroup undated_;
    std::vector<Start> starts_;
};

// The jobs that used far less of something than they asked for. Amounts are bytes a node, seconds, CPUs or GPUs.
struct OverAsking {
    std::int64_t judged_jobs = 0;
    JobGroup group;
    double asked_sum = 0;
    double used_sum = 0;
    double unused_unit_seconds = 0;
    Real most_used;
    bool several_nodes = false;

    void add(const JobSummary& job, double asked, double used, double nodes = 1);
};

struct Failures {
    std::int64_t ended_jobs = 0;
    JobGroup group;
    std::int64_t out_of_memory = 0;
    std::int64_t timed_out = 0;
    double core_seconds = 0;
    double joules = 0;  // Of those whose energy is known.
    std::int64_t jobs_with_energy = 0;
};

// The jobs that pressed one of the shared services.
class BurdenRecord {
public:
    void add(const JobSummary& job, std::int64_t amount);
    // Those of the window in which they did the most, and how much that was.
    [[nodiscard]] std::pair<JobGroup, std::int64_t> heaviest(std::chrono::seconds window);

private:
    JobGroup all_;
    std::vector<std::pair<WallTime, std::int64_t>> amounts_;
};

// The thresholds that apply to each job, looked up once.
struct JobCriteria {
    explicit JobCriteria(const AdviceSettings& settings);

    double min_elapsed_seconds;
    double short_job_seconds;
    double short_step_seconds;
    double least_steps;
    double memory_below;
    double least_spare_bytes;
    double time_below;
    double least_spare_seconds;
    double cpus_below;
    double gpus_below;
    // By burden. A job that did less is not part of a habit.
    std::array<double, 6> least_amount{};
    std::array<double, 6> least_per_minute{};
};

struct UserRecord {
    JobStarts all_jobs;
    JobStarts short_jobs;
    std::optional<std::tuple<Count, Count, Count>> short_job_size;  // The first one's nodes, CPUs and GPUs.
    bool short_jobs_differ = false;
    JobStarts step_heavy_jobs;
    Failures failures;
    OverAsking memory;
    OverAsking time;
    OverAsking cpus;
    OverAsking gpus;
    std::array<BurdenRecord, 6> burdens;
    JobSet batch_jobs;
    std::map<std::string, JobSet, std::less<>> batch_jobs_by_name;

    // For a job that ran.
    void add(const JobSummary& job, const JobCriteria& criteria);
};

}  // namespace sjoule::rules
