#include "jobs/advice/job_shape.hpp"

#include <algorithm>

#include "core/model/text.hpp"
#include "core/model/usage.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

std::int64_t started_tasks(const JobShape& job) { return job.steps > 0 ? job.tasks.value_or(1) : 1; }

bool has_one_thread_a_task(const JobShape& job, std::int64_t tasks, double least_busy) {
    return *job.busy_cpus >= least_busy * as_real(tasks) &&
           job.rms_cpus.value_or(*job.busy_cpus) <= 1.05 * as_real(tasks);
}

// A task that srun started is never dropped, since an MPI program may need just that many.
Count tasks_on_cores(const JobShape& job, std::int64_t cores) {
    if (job.steps > 0) return job.tasks;
    // On a whole node, mpirun has a slot for each CPU, however many tasks the job asked for.
    if (job.tasks == 1 && !job.option("--exclusive")) return 1;
    // Without srun, mpirun may have started ranks. They keep their CPUs busy, even while they wait.
    const bool has_single_threads = job.tasks && *job.cpus <= *job.tasks * job.threads_per_core;
    if (*job.busy_cpus < 0.75 || (cores > 1 && !has_single_threads)) return std::nullopt;
    return cores;
}

}  // namespace

void JobShape::take(const Demand& demand) {
    options = demand.options;
    is_batch = demand.is_batch.value_or(true);
    tasks = options.empty() ? demand.step_tasks : parse_integer<std::int64_t>(option("--ntasks").value_or(""));
    if (tasks <= 0) tasks.reset();
    threads_per_core = std::max<std::int64_t>(demand.threads_per_core.value_or(1), 1);
    rms_cpus = demand.rms_cpus;
    gpu_bytes = demand.gpu_bytes;
}

std::optional<std::string_view> JobShape::option(std::string_view name) const {
    if (options.empty()) return std::nullopt;
    for (const std::string_view word : words(options)) {
        if (word.substr(0, word.find('=')) == name) return word.substr(std::min(name.size() + 1, word.size()));
    }
    return std::nullopt;
}

bool steps_may_overlap(const Job& job) {
    std::int64_t timed = 0;
    std::vector<std::pair<double, double>> spans;
    double total_seconds = 0;
    for (const StepFigures& step : job.steps) {
        if (!is_numbered_step(step.id) || !step.elapsed_seconds) continue;
        ++timed;
        // Its edges are whole seconds.
        const double surely_seconds = *step.elapsed_seconds - 2;
        total_seconds += surely_seconds;
        if (!step.start) continue;
        const double start = to_seconds(step.start->time_since_epoch());
        spans.emplace_back(start, start + surely_seconds);
    }
    if (job.numbered_steps > std::max<std::int64_t>(timed, 1)) return true;
    std::ranges::sort(spans);
    const auto overlap = [](const auto& earlier, const auto& later) { return later.first < earlier.second; };
    return std::ranges::adjacent_find(spans, overlap) != spans.end() ||
           total_seconds > 1.05 * job.elapsed_seconds.value_or(0);
}

Real cpus_with_bursts(const JobShape& job) {
    if (!job.busy_cpus || !job.cpus) return std::nullopt;
    if (job.rms_cpus) return std::max(job.rms_cpus, job.busy_cpus);
    if (has_one_thread_a_task(job, started_tasks(job), 0.75)) return job.busy_cpus;
    // The highest root mean square that this mean allows.
    return std::sqrt(*job.busy_cpus * as_real(*job.cpus));
}

// The worst case is a job that keeps all of its units busy for a part of the time, and none for the rest.
double slowdown_on(double busy, std::int64_t held, std::int64_t kept) {
    return 1 + busy / as_real(kept) - busy / as_real(held);
}

bool fits_time_limit(const JobShape& job, const Change& change) {
    if (change.slowdown <= 1 || !job.limit_seconds) return true;
    return 1.1 * job.seconds * change.slowdown <= as_real(*job.limit_seconds);
}

std::optional<Change> with_cores(const JobShape& job, std::int64_t cores) {
    const Count tasks = job.busy_cpus && job.cpus && job.nodes ? tasks_on_cores(job, cores) : std::nullopt;
    if (!tasks) return std::nullopt;
    Change change{.tasks = tasks, .cpus = divide_up(cores, *tasks) * *tasks * job.threads_per_core};
    if (change.cpus >= job.cpus) return std::nullopt;
    // Fewer tasks than nodes leave nodes empty. That is safe only if the script used no other node.
    if (tasks < job.nodes) {
        if (tasks != 1 || job.steps != 0) return std::nullopt;
        change.nodes = 1;
    }
    if (has_one_thread_a_task(job, *tasks, 0.95)) return change;
    // One task of several may have done all of the work.
    change.slowdown = started_tasks(job) > 1
                          ? as_real(*job.cpus) / as_real(*change.cpus)
                          : slowdown_on(*job.busy_cpus, *job.cpus, *change.cpus / job.threads_per_core);
    change.slowdown = std::max(change.slowdown, 1.0);
    return change;
}

std::optional<Change> with_fewer_cpus(const JobShape& job) {
    const Real busy = cpus_with_bursts(job);
    if (!busy) return std::nullopt;
    const std::int64_t tasks = started_tasks(job);
    const std::int64_t fewest = *busy <= 1.05 * as_real(tasks) ? tasks : units_to_ask(*busy);
    for (std::int64_t cores = fewest; auto change = with_cores(job, cores); cores += divide_up(cores, 2)) {
        if (fits_time_limit(job, *change)) return change;
    }
    return with_cores(job, fewest);
}

std::optional<Change> with_fewer_gpus(const JobShape& job) {
    // What a GPU holds is not recorded, but no model that clusters still use has less.
    constexpr double least_gpu_bytes = 12 * bytes_per_gib;
    if (!job.busy_gpus || !job.gpu_bytes || !job.nodes) return std::nullopt;
    const std::int64_t enough = std::max(divide_up(job.gpus, 2), units_to_ask(*job.busy_gpus));
    const std::int64_t gpus = divide_up(enough, *job.nodes) * *job.nodes;
    if (gpus >= job.gpus) return std::nullopt;
    if (1.2 * as_real(*job.gpu_bytes) * as_real(divide_up(job.gpus, gpus)) > least_gpu_bytes) return std::nullopt;
    return Change{.gpus = gpus, .slowdown = slowdown_on(*job.busy_gpus, job.gpus, gpus)};
}

std::optional<Change> without_gpus(const JobShape& job) {
    // A program that has opened a GPU holds more than this on it, and may not start without one.
    if (job.gpu_bytes > 100 * bytes_per_mib) return std::nullopt;
    return Change{.gpus = 0};
}

}  // namespace sjoule::rules
