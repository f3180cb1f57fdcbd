#include "core/model/accounted_checks.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// The largest nodes draw about 15 kW, and without an extern step Slurm may count a node twice.
constexpr double most_watts_per_node = 40'000;
// The largest machines draw about 40 MW, and have about 10 million CPUs.
constexpr double most_watts_of_a_machine = 100e6;
constexpr double most_cpus_of_a_machine = 20e6;
constexpr std::uint32_t most_cpus_per_node = 2048;
constexpr double most_bytes_per_node = 64e12;
constexpr double most_nodes_of_a_machine = 200'000;
// The largest machine uses this much in three days.
constexpr std::int64_t most_joules_of_a_job = 10'000'000'000'000;
constexpr std::uint32_t longest_run_seconds = 366 * 86400;

// A job has at least one CPU on each of its nodes.
Packed<std::uint32_t> most_nodes_of(const AccountedJob& job) { return job.nodes ? job.nodes : job.cpus; }

// A job can run a little past its limit.
Packed<std::uint32_t> most_seconds_of(const AccountedJob& job) {
    if (const auto seconds = job.wall_seconds()) return seconds;
    return job.limit_seconds && *job.limit_seconds < longest_run_seconds ? Packed{2 * *job.limit_seconds + 3600}
                                                                         : Packed<std::uint32_t>{};
}

// A meter that reads less than a node's fans or busy CPUs draw has wrapped, or was reset.
bool is_too_little_energy(const AccountedJob& job) {
    constexpr double least_watts_per_node = 1;
    constexpr double seconds_of_few_samples = 600;
    constexpr double least_watts_per_busy_cpu = 0.25;
    const double elapsed = job.elapsed_seconds.value_or(0);
    if (elapsed <= seconds_of_few_samples || job.energy_was_written) return false;
    const double busy_cpus = std::min(static_cast<double>(job.cpu_milliseconds.value_or(0)) / 1000 / elapsed,
                                      job.cpus.unpacked<double>().value_or(0));
    const double watts = std::max(least_watts_per_node * job.nodes.value_or(1), least_watts_per_busy_cpu * busy_cpus);
    return static_cast<double>(*job.joules) < watts * (elapsed - seconds_of_few_samples);
}

// Even a shell that only sleeps uses a millisecond, though some plugins round that to 0. Filling more memory takes
// longer.
bool can_have_used_no_cpu(const AccountedJob& job) {
    return job.peak_bytes && *job.peak_bytes < bytes_of_a_launcher * job.nodes.value_or(1);
}

}  // namespace

bool is_possible_energy(std::int64_t joules, Packed<std::uint32_t> nodes, Packed<std::uint32_t> seconds) {
    // A meter that is read every so often can charge a short job for more than its own time.
    constexpr double sampling_slack_seconds = 60;
    // Slurm's marks for "unset" and "infinite" in 32 bits.
    if (joules > most_joules_of_a_job || joules == 0xfffffffe || joules == 0xffffffff) return false;
    const double watts =
        nodes ? std::min(most_watts_per_node * *nodes, most_watts_of_a_machine) : most_watts_of_a_machine;
    return static_cast<double>(joules) <= watts * (seconds.value_or(longest_run_seconds) + sampling_slack_seconds);
}

bool is_possible_cpu_time(std::int64_t milliseconds, Packed<std::uint32_t> cpus, Packed<std::uint32_t> seconds) {
    // Where Slurm counts cores, a job can keep both threads of each busy. A step can outlast its job.
    constexpr double most_threads_per_cpu = 2.05;
    constexpr double slack_seconds = 10;
    const double threads = cpus ? most_threads_per_cpu * *cpus : most_cpus_of_a_machine;
    return static_cast<double>(milliseconds) <=
           1000 * threads * (seconds.value_or(longest_run_seconds) + slack_seconds);
}

// Slurm counts shared pages once for each process, and a peak of tasks that are not alike is their largest times their
// number. A little over the allocation is kept, since it still shows that the job needs all that it has.
bool is_possible_peak(std::int64_t bytes, const AccountedJob& job) {
    constexpr double most_over_allocation = 1.25;
    const double most =
        job.allocated_bytes
            ? most_over_allocation * static_cast<double>(*job.allocated_bytes)
            : most_bytes_per_node * most_nodes_of(job).unpacked<double>().value_or(most_nodes_of_a_machine);
    return static_cast<double>(bytes) <= most;
}

void reject_impossible_figures(AccountedJob& job) {
    const auto seconds = most_seconds_of(job);
    if (job.joules && (!is_possible_energy(*job.joules, most_nodes_of(job), seconds) || is_too_little_energy(job))) {
        job.joules = {};
        job.energy_rejected = true;
    }
    if (job.cpu_milliseconds.value_or(1) == 0 && !can_have_used_no_cpu(job)) job.cpu_milliseconds = {};
    const auto cpus = job.cpus || !job.nodes ? job.cpus : Packed{std::min(*job.nodes, 1U << 20U) * most_cpus_per_node};
    if (job.cpu_milliseconds && !is_possible_cpu_time(*job.cpu_milliseconds, cpus, seconds)) {
        job.cpu_milliseconds = {};
        job.cpu_time_rejected = true;
    }
    if (job.peak_bytes && !is_possible_peak(*job.peak_bytes, job)) {
        job.peak_bytes = {};
        job.node_peak_mib = {};
        job.memory_rejected = true;
    }
}

}  // namespace sjoule
