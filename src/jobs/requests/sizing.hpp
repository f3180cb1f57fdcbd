#pragma once

#include <vector>

#include "core/model/for_each.hpp"
#include "core/model/job_summary.hpp"
#include "jobs/advice/job_set.hpp"

namespace sjoule {

// What each job of one rule, process or script should ask for. Memory is for each node, and CPUs are for the whole job.
struct Suggestion {
    // The present request if nothing can be saved. Empty if no one number is known to be safe.
    Count memory_bytes;
    Count time_seconds;
    Count cpus;
    // For a job that failed with the request above. It is never less than any job asked for.
    Count retry_memory_bytes;
    Count retry_time_seconds;
    Count retry_cpus;
    double slowdown = 1;             // How many times longer a job may take on the suggested CPUs, at worst.
    std::vector<std::string> notes;  // Whole sentences: why a request stays, or what to check.

    // The present request. Empty if it is unknown, or differs from job to job.
    Count asked_memory_bytes;
    Count asked_time_seconds;
    Count asked_cpus;
    Count nodes;
    Count tasks;
    Text memory_option;  // As in SlurmJob: "--mem", "--mem-per-cpu", "--mem-per-gpu" or a default's name.

    // The evidence.
    Count completed_jobs;
    Count failed_jobs;  // Those in the state FAILED.
    Count peak_bytes;
    Real longest_seconds;
    Real busy_cpus;          // The highest mean of any completed job.
    Count too_little_bytes;  // The largest request with which a job ran out.
    Count too_little_seconds;
    // The needs with their margins, whatever the jobs asked for. The time is for the CPUs that they had.
    Count enough_bytes;
    Count enough_seconds;
    // False if a job that runs, or one that ran out, may need more than those.
    bool may_lower_memory = false;
    bool may_lower_time = false;
};

// These names are published, and travel from the hub.
void visit_fields(Is<Suggestion> auto& suggestion, auto&& field) {
    SJOULE_FIELDS(suggestion, memory_bytes, time_seconds, cpus, retry_memory_bytes, retry_time_seconds, retry_cpus,
                  slowdown, notes, asked_memory_bytes, asked_time_seconds, asked_cpus, nodes, tasks, memory_option,
                  completed_jobs, failed_jobs, peak_bytes, longest_seconds, busy_cpus, too_little_bytes,
                  too_little_seconds, enough_bytes, enough_seconds, may_lower_memory, may_lower_time);
}

// Who took the samples of a job whose `demand.is_sampled`. Nextflow takes them far more often in a short task.
enum class MemorySampler : std::uint8_t { slurm, nextflow };

// Sizes one request from the jobs that were run with it.
class RequestSizer {
public:
    RequestSizer() = default;
    explicit RequestSizer(MemorySampler sampler) : sampler_{sampler} {}

    void add(const JobSummary& job);
    [[nodiscard]] Suggestion finish() const;

private:
    // What the jobs asked for and used of memory, in bytes, or of time, in seconds.
    struct Record {
        Count least_asked;  // Of the completed jobs.
        Count most_asked;
        Count most_asked_by_any;
        std::int64_t samples = 0;  // The completed jobs whose use is well known.
        double sample_sum = 0;
        double highest_sample = 0;
        Real highest;  // Of any job.
        Real highest_running;
        Count too_little;
        std::int64_t ran_out = 0;
        // A job whose need is unknown counts as needing what it had.
        std::int64_t unknown = 0;
        std::int64_t unknown_had = 0;

        void add_request(Count asked, bool completed);
        void add_sample(double used);
        void add_unknown(Count had);
        void add_ran_out(Count had);
        [[nodiscard]] Count common_request() const;
        [[nodiscard]] bool is_outgrown() const { return highest_running > highest_sample; }
        // A job that ran out shows its need only if another then completed and used more.
        [[nodiscard]] bool shows_need() const {
            return samples > 0 && !is_outgrown() && !(real(too_little) > highest_sample);
        }
        [[nodiscard]] double with_margin(double least_factor) const;
        [[nodiscard]] Count choose(Count enough) const;
    };

    void add_memory(const JobSummary& job, const rules::JobShape& shape);
    void add_time(const JobSummary& job, const rules::JobShape& shape);
    [[nodiscard]] bool shows_memory() const;
    [[nodiscard]] Count enough_bytes() const;
    [[nodiscard]] Count enough_seconds(double slowdown) const;
    void size_memory(Suggestion& suggestion) const;
    void size_cpus(Suggestion& suggestion) const;
    void size_time(Suggestion& suggestion) const;

    MemorySampler sampler_ = MemorySampler::slurm;
    rules::JobSet jobs_;
    Record memory_;
    Record time_;
    Record cpus_;  // Only its requests.
    std::int64_t failed_jobs_ = 0;
    std::int64_t missed_by_samples_ = 0;
    bool has_unknown_threads_ = false;
};

}  // namespace sjoule
