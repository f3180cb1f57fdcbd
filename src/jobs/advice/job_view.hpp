#pragma once

#include "jobs/advice/job_advice.hpp"
#include "jobs/advice/job_shape.hpp"

namespace sjoule::rules {

enum class Ending : std::uint8_t { running, succeeded, failed, unknown };

// A job's figures as far as advice may rest on them. One that is partial, or could mislead, is empty.
struct JobView {
    JobView(const Job& whole, const AdviceFacts& more, const Partitions& all, const AdviceSettings& settings);

    const Job& job;
    const AdviceFacts& facts;
    const Partitions& partitions;
    PartitionShape shape;

    double seconds = 0;
    double own_seconds = 0;    // Without the time that we added by slowing it. What it left unused is counted in these.
    double least_seconds = 0;  // The site gives no advice on a shorter time.
    Ending ending = Ending::unknown;
    bool out_of_memory = false;
    bool timed_out = false;
    bool fully_seen = false;  // Its use is known on every node, for all of the run so far.

    // All empty for a heterogeneous job.
    Count nodes;
    Count cpus;
    Real busy_cpus;  // On average.
    Count node_asked_bytes;
    Count node_needed_bytes;  // At most. Only of a job that has ended without failing.

    std::int64_t gpus = 0;  // Those that it is known to hold.
    bool may_have_gpus = false;
    bool sliced = false;  // It holds MIG slices or shards.
    bool all_gpus_idle = false;
    std::vector<const GpuFigures*> idle_gpus;  // Of those that we measured.
    Real gpu_utilization;                      // The mean, or Slurm's high-water mark.

    JobShape held;  // Its seconds grow with each change that may slow the job.

    // It ran to its end, and no other job shares its request.
    [[nodiscard]] bool shows_what_it_needs() const;
    // "The job" or "So far the job", to open a sentence about its use.
    [[nodiscard]] std::string subject() const;
    // " a node" where it has several.
    [[nodiscard]] std::string a_node() const;
    // An amount of its energy, as surely as that is known: "0.25 kWh", "an estimated 0.25 kWh".
    [[nodiscard]] std::string energy(double joules) const;
    // What that share of its hardware drew for being held: "about 0.25 kWh". Empty if unknown.
    [[nodiscard]] std::string holding_energy(double share) const;
    // All that the run cost, as a sentence.
    [[nodiscard]] std::string whole_cost() const;
};

}  // namespace sjoule::rules
