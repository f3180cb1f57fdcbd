#pragma once

#include "core/model/job.hpp"
#include "core/model/job_summary.hpp"

namespace sjoule::rules {

// What a job, or each of several like jobs, held and needed. Every change to a request is sized from this.
// Empty is unknown.
struct JobShape {
    std::string options;  // As in SlurmJob.
    bool is_batch = true;
    Count nodes;
    Count tasks;
    Count cpus;
    std::int64_t threads_per_core = 1;
    std::int64_t gpus = 0;
    std::string gpu_type;
    Count node_bytes;
    Count limit_seconds;

    double seconds = 0;
    Count steps;
    bool steps_may_overlap = false;
    Real busy_cpus;  // The mean.
    Real rms_cpus;
    Real busy_gpus;
    Count gpu_bytes;
    Count needed_bytes;  // On any node.
    Real memory_share;

    // Takes what the demand says, but for the memory, which not every job has shown.
    void take(const Demand& demand);
    // What follows the option's "=". Empty if the job is not known to have used it.
    [[nodiscard]] std::optional<std::string_view> option(std::string_view name) const;
};

bool steps_may_overlap(const Job& job);

// What to ask for next time. Whatever is empty stays as it was.
struct Change {
    std::string partition{};
    Count nodes{};
    bool keeps_each_node = false;  // The tasks, CPUs and GPUs follow the number of nodes.
    Count tasks{};
    Count cpus{};
    Count gpus{};
    Count node_bytes{};
    Count seconds{};
    double slowdown = 1;  // How many times longer the job may then take, at worst.
};

// How many times longer a job may take on `kept` of the CPUs or GPUs that it held, of which `busy` worked on average.
double slowdown_on(double busy, std::int64_t held, std::int64_t kept);

// A slower job must still end within the limit that it had. A longer one may be over what its partition, QOS or account
// allows, and Slurm would then never start the job.
bool fits_time_limit(const JobShape& job, const Change& change);

// Each of these is empty where no change is known to be safe.

// The same tasks on that many cores, or on the next number that the tasks can share.
std::optional<Change> with_cores(const JobShape& job, std::int64_t cores);
// As few CPUs as will slow the job only a little, or more if it then fits its time limit.
std::optional<Change> with_fewer_cpus(const JobShape& job);
// Half of the GPUs, or more if they were busy enough.
std::optional<Change> with_fewer_gpus(const JobShape& job);
std::optional<Change> without_gpus(const JobShape& job);

// A number of busy CPUs that allows for bursts: on a quarter more, the job takes 16% longer at most.
Real cpus_with_bursts(const JobShape& job);

}  // namespace sjoule::rules
