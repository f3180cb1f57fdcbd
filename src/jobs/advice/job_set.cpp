#include "jobs/advice/job_set.hpp"

#include <tuple>

#include "core/model/full_speed.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

// The highest of several figures is known only if each of them is.
template <class T>
void raise_or_forget(std::optional<T>& highest, const std::optional<T>& figure) {
    highest = highest && figure ? std::max(highest, figure) : std::nullopt;
}

auto request_of(const JobShape& job) {
    return std::tie(job.options, job.nodes, job.tasks, job.cpus, job.threads_per_core, job.gpus, job.node_bytes);
}

}  // namespace

JobShape shape_of(const JobSummary& job) {
    JobShape shape;
    shape.take(job.demand);
    if (job.node_count > 0 || job.cpus == 1) shape.nodes = job.node_count > 0 ? job.node_count : 1;
    if (job.cpus > 0) shape.cpus = job.cpus;
    shape.gpus = std::max(job.gpu_count.value_or(0), job.metered_gpus);
    if (shape.nodes && job.used.memory.allocated_bytes > 0)
        shape.node_bytes = *job.used.memory.allocated_bytes / *shape.nodes;
    if (job.time.limit_seconds > 0) shape.limit_seconds = asked_limit_seconds(job);
    shape.seconds = most_seconds_at_full_speed(job).value_or(0);
    shape.steps = job.numbered_steps;
    shape.steps_may_overlap =
        job.demand.steps_overlap.value_or(job.numbered_steps > 1 && job.cpus != 1 && !job.demand.step_tasks);

    const bool gpus_unlisted = !job.gpu_count && view_of(job.partition).find("gpu") != std::string_view::npos;
    // Slurm does not see what is started on other nodes without srun.
    const bool is_unseen = job.partly_read || job.mean_cpus || (job.node_count > 1 && job.numbered_steps == 0);
    if (shape.gpus == 0 && !gpus_unlisted && !is_unseen && shape.cpus && job.used.cpu.efficiency)
        shape.busy_cpus = *job.used.cpu.efficiency * as_real(*shape.cpus);
    shape.rms_cpus = cpus_with_bursts(shape);
    if (job.gpu_count > 0 && job.gpu.utilization && !job.partly_read)
        shape.busy_gpus = *job.gpu.utilization * as_real(*job.gpu_count);
    // Steps that ran side by side have limits of their own, and Slurm's records do not say on which nodes.
    if (job.demand.ran_out_of_memory || job.mean_cpus || (job.demand.is_sampled && shape.steps_may_overlap))
        return shape;
    shape.needed_bytes = job.demand.node_bytes;
    shape.memory_share = job.demand.memory_share;
    return shape;
}

void JobSet::add(const JobSummary& job, const JobShape& shape) {
    const Count seen_bytes = std::max(job.demand.node_bytes, job.node_peak_bytes);
    if ((job.state == JobState::out_of_memory || job.demand.ran_out_of_memory) && shape.node_bytes)
        raise_to(unfinished_.bytes, Count{*shape.node_bytes / 2 * 3});
    if (job.state == JobState::completed) {
        is_sampled_ = is_sampled_ || job.demand.is_sampled;
        add_completed(shape);
        return;
    }
    raise_to(unfinished_.bytes, seen_bytes);
    raise_to(unfinished_.seconds, Real{job.state == JobState::timeout ? 2 * shape.seconds : shape.seconds});
    if (!is_running_or_suspended(job.state)) return;
    raise_to(running_.bytes, seen_bytes);
    raise_to(running_.seconds, Real{shape.seconds});
}

void JobSet::add_completed(const JobShape& job) {
    // A job whose need is unknown was served by what it had.
    const Count needed_bytes = job.needed_bytes ? job.needed_bytes : job.node_bytes;
    const double seconds = job.seconds > 0 ? job.seconds : as_real(job.limit_seconds.value_or(0));
    JobShape& all = completed_;
    if (completed_jobs_++ == 0) {
        all = job;
        all.needed_bytes = needed_bytes;
        all.seconds = seconds;
        return;
    }
    are_alike_ = are_alike_ && request_of(all) == request_of(job) && (all.steps > 0) == (job.steps > 0);
    if (!are_alike_) all.options.clear();
    lower_to(all.node_bytes, job.node_bytes);
    lower_to(all.limit_seconds, job.limit_seconds);
    all.gpus = std::max(all.gpus, job.gpus);
    all.seconds = std::max(all.seconds, seconds);
    all.steps = std::max(all.steps, job.steps);
    all.steps_may_overlap = all.steps_may_overlap || job.steps_may_overlap;
    raise_or_forget(all.needed_bytes, needed_bytes);
    raise_or_forget(all.memory_share, job.memory_share);
    raise_or_forget(all.busy_cpus, job.busy_cpus);
    raise_or_forget(all.rms_cpus, job.rms_cpus);
    raise_or_forget(all.busy_gpus, job.busy_gpus);
    raise_to(all.gpu_bytes, job.gpu_bytes);
}

JobShape JobSet::shape() const {
    JobShape all = completed_;
    all.seconds = std::max(all.seconds, unfinished_.seconds.value_or(0));
    if (all.needed_bytes && unfinished_.bytes > all.needed_bytes) all.needed_bytes = unfinished_.bytes;
    return all;
}

std::optional<Change> JobSet::less_of(Resource resource, double slowdown) const {
    // The tasks of an array that still run are its long ones, and nothing tells how much more they will need.
    if (running_.seconds > completed_.seconds || running_.bytes > completed_.needed_bytes) return std::nullopt;
    const JobShape all = shape();
    switch (resource) {
        case Resource::memory: {
            const Count bytes = all.needed_bytes ? Count{bytes_to_ask(*all.needed_bytes)} : std::nullopt;
            return bytes && bytes < all.node_bytes ? std::optional{Change{.node_bytes = bytes}} : std::nullopt;
        }
        case Resource::time: {
            const std::int64_t seconds = seconds_to_ask(all.seconds * slowdown);
            return seconds < all.limit_seconds ? std::optional{Change{.seconds = seconds}} : std::nullopt;
        }
        case Resource::cpus:
            return are_alike_ ? with_fewer_cpus(all) : std::nullopt;
        case Resource::gpus:
            if (!are_alike_ || !all.busy_gpus) return std::nullopt;
            return all.busy_gpus == 0 ? without_gpus(all) : with_fewer_gpus(all);
    }
    return std::nullopt;
}

}  // namespace sjoule::rules
