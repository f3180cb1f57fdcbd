#pragma once

#include <map>

#include "carbon/planner/expectations.hpp"
#include "carbon/planner/recent_load.hpp"
#include "core/model/partition.hpp"
#include "core/model/slurm_job.hpp"

// What the hub does about the flexible jobs in Slurm's queue.
namespace sjoule {

// What packaging/carbon.lua has written in a job's AdminComment.
struct DelayMark {
    WallTime held_until;
    WallTime allowed_until;
};

// Empty too for a requeued job, which has had its wait.
std::optional<DelayMark> delay_mark_of(const SlurmJob& job);

// A job's or its array's number, with the time of submission.
using PlanKey = std::pair<std::uint32_t, WallTime>;
using CarbonPlans = std::map<PlanKey, CarbonPlan>;
using Queue = std::vector<const SlurmJob*>;

inline PlanKey plan_key_of(const SlurmJob& job) {
    return {job.place.array > 0 ? job.place.array : job.identity.raw_id, job.submit};
}

// A plan that is new or has changed.
struct Shift {
    PlanKey key;
    CarbonPlan plan;
    // Set if Slurm must be told: the plan to fall back on if that fails, or may have. A plan that is not open
    // makes its job eligible at once.
    std::optional<CarbonPlan> if_unmoved{};
};

struct ShiftSettings {
    PlannerSettings planner;
    Duration margin{};  // A job that is this close to its start is left to it, lest a move arrive too late.
    double watts_per_cpu = 0;
    double watts_per_gpu = 0;
};

using PastWorks = std::map<std::string, PastWork, std::less<>>;  // By partition.

class Shifter {
public:
    explicit Shifter(const ShiftSettings& terms) : terms_{terms} {}

    void learn(Expectations expectations, PastWorks past) {
        expectations_ = std::move(expectations);
        past_ = std::move(past);
    }
    // The queue is of the same moment.
    void learn(const PartitionSizes& sizes, const Queue& queue);

    // For each look at the queue. `plans` has those of its jobs, and all that are open.
    std::vector<Shift> decide(const Queue& queue, const CarbonPlans& plans, const IntensitySeries& forecast,
                              WallTime now);

private:
    struct Partition {
        PartitionSize size;
        double foreign_share = 0;  // Of other partitions' jobs on its nodes.
        RecentLoad recent;
    };
    struct Candidate;

    [[nodiscard]] ExpectedDemand demand_of(const SlurmJob& job, std::int64_t tasks, const Partition& partition) const;
    std::map<std::string_view, PartitionLoad> loads_in(const Queue& queue, WallTime now);
    void plan(const std::vector<Candidate>& candidates, const Partition& partition, const PartitionLoad& load,
              const IntensitySeries& forecast, WallTime now, std::vector<Shift>& shifts) const;

    ShiftSettings terms_;
    Expectations expectations_;
    PastWorks past_;
    std::map<std::string, Partition, std::less<>> partitions_;
};

}  // namespace sjoule
