#pragma once

#include <functional>

#include "core/model/job.hpp"
#include "core/model/job_id.hpp"

namespace sjoule {

// The numbers of both are stored.
enum class Scope : std::uint8_t { node = 0, components = 1, unknown = 2 };
enum class WasteCause : std::uint8_t { idle_cpus = 0, idle_gpus = 1, failure = 2 };

constexpr std::array<std::string_view, 3> scope_names{"node", "components", "unknown"};
constexpr std::array<std::string_view, 3> waste_cause_names{"idle-cpus", "idle-gpus", "failure"};

// How a source of summaries finds the whole job again.
struct JobHandle {
    std::int64_t key = 0;
    std::int64_t attempt = 0;

    auto operator<=>(const JobHandle&) const = default;
};

// What advice must know before it changes a job's request. Empty is unknown.
struct Demand {
    std::string_view options;  // As in SlurmJob.
    std::optional<bool> is_batch;
    Count step_tasks;  // From accounting, which does not have the job's own number of tasks.
    std::optional<bool> steps_overlap;
    Count threads_per_core;   // How many of Slurm's CPUs make a core.
    Real rms_cpus;            // The root mean square of its busy CPUs, as if each node were like its busiest.
    Count node_bytes;         // The most memory that it can have needed on any node.
    Real memory_share;        // The same as a share of a limit: a node's, or a step's where the steps divide that.
    bool is_sampled = false;  // `node_bytes` is Slurm's peak, which can miss a spike.
    bool ran_out_of_memory = false;
    Count gpu_bytes;  // The highest peak of any of its GPUs.
};

// What lists, totals and advice across jobs need of one attempt, whether we measured it or Slurm accounted for it.
// Its texts are valid only while it is being visited. Empty is unknown.
struct JobSummary {
    JobHandle handle;
    JobId id;
    std::string_view task_list;  // "2-10%3", for an array's tasks that never ran and share one record.
    std::int64_t tasks = 1;      // How many jobs it stands for.
    std::optional<std::uint32_t> uid;
    std::string_view name;
    std::string_view user;
    std::string_view account;
    std::string_view partition;
    std::string_view state;
    bool ran = true;  // If not, it has no hours, efficiency or energy.

    std::optional<WallTime> submit;
    std::optional<WallTime> start;
    std::optional<WallTime> end;  // While it runs: how far the figures reach.
    Real elapsed_seconds;         // Less the time suspended.
    Count limit_seconds;

    Count nodes;
    Count cpus;
    Count gpus;
    Count numbered_steps;
    Real cpu_efficiency;
    Count allocated_bytes;
    Count peak_bytes;
    Count node_peak_bytes;  // On its fullest node.
    Real memory_efficiency;

    Real joules;
    std::array<double, quality_names.size()> joules_by_quality{};
    Scope scope = Scope::unknown;
    bool maybe_shared = false;  // Its energy is Slurm's, for nodes that other jobs may have been on too.
    bool partly_read = false;   // Its energy lacks a twentieth of the run, or more.
    Real wasted_joules;
    WasteCause waste_cause = WasteCause::idle_cpus;

    // Of its GPUs that were metered. A slice's watts are scaled to a whole board.
    std::int64_t metered_gpus = 0;
    std::int64_t gpus_under_threshold = 0;
    Real gpu_mean_watts;
    Real gpu_utilization;

    Real intensity;            // The grid's, as a mean over its energy.
    Real intensity_at_submit;  // The same had it started then, if it waited for a cleaner time.
    bool by_forecast = false;

    Burdens burdens{};  // 0 where unknown.
    Demand demand;
};

using VisitSummary = std::function<void(const JobSummary&)>;

}  // namespace sjoule
