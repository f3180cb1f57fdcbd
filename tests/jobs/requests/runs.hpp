#pragma once

#include <algorithm>

#include "jobs/requests/sizing.hpp"

namespace sjoule::test::requests {

constexpr std::int64_t mib = bytes_per_mib;
constexpr std::int64_t gib = 1024 * mib;
constexpr std::int64_t minute = 60;
constexpr std::int64_t hour = 60 * minute;

// A measured job on one node. It asked for 8 GiB, 4 hours and one CPU.
inline JobSummary run_of(std::int64_t peak_bytes, double seconds = 600, const JobState& state = JobState::completed) {
    JobSummary job;
    job.state = state;
    job.elapsed_seconds = seconds;
    job.time.limit_seconds = 4 * hour;
    job.node_count = 1;
    job.cpus = 1;
    job.gpu_count = 0;
    job.numbered_steps = 0;
    job.used.cpu.efficiency = 1;
    job.used.memory.allocated_bytes = 8 * gib;
    job.demand.options = "--ntasks=1 --mem=8192M";
    job.demand.threads_per_core = 1;
    job.demand.node_bytes = peak_bytes;
    return job;
}

inline JobSummary with_cpus(JobSummary job, std::int64_t held, double busy) {
    job.cpus = held;
    job.used.cpu.efficiency = busy / static_cast<double>(held);
    job.demand.rms_cpus = busy;
    return job;
}

// The same job, as accounting or a trace has it.
inline JobSummary sampled(JobSummary job) {
    const Count peak_bytes = job.demand.node_bytes;
    job.demand = {};
    job.demand.node_bytes = peak_bytes;
    job.demand.is_sampled = true;
    return job;
}

inline std::vector<JobSummary> times(std::size_t count, const JobSummary& job, std::vector<JobSummary> others = {}) {
    others.insert(others.end(), count, job);
    return others;
}

inline Suggestion sized(const std::vector<JobSummary>& jobs, MemorySampler sampler = MemorySampler::slurm) {
    RequestSizer sizer{sampler};
    for (const JobSummary& job : jobs) sizer.add(job);
    return sizer.finish();
}

inline bool says(const std::vector<std::string>& notes, std::string_view part) {
    return std::ranges::any_of(notes, [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

}  // namespace sjoule::test::requests
