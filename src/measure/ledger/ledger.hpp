#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/model/energy.hpp"
#include "measure/ledger/idle_watch.hpp"

namespace sjoule {

struct TimeRange {
    MonoTime start;
    std::optional<MonoTime> end;

    [[nodiscard]] bool spans(MonoTime from, MonoTime to) const { return start <= from && (!end || *end >= to); }
};

struct StepAccount {
    TimeRange lifetime;
    int cores = 0;
    std::set<std::size_t> gpu_meters;  // Those that Slurm gave this step.
    Track cpu_microseconds;

    EnergyShare energy;
    Duration suspended{};
};

// Energy that was charged to a job and was not its own.
struct Overcharge {
    Microjoules held;
    Microjoules used;
};

// Takes all GPU energy out of a share, and leaves none of its time covered. `held_part` of that energy was baseline.
Overcharge withdraw_gpu_energy(EnergyShare& share, double held_part, Quality quality);

// The ledger's user fills in who held what and when; settling fills in the rest.
struct JobAccount {
    TimeRange lifetime;
    Holding holding;
    std::map<std::string, StepAccount> steps;
    std::list<TimeRange> suspensions;  // In order. Each is dropped once it is settled.

    EnergyShare energy;
    std::vector<MeterAccount> by_meter;
    std::set<std::size_t> sources;
    Duration without_cores{};
    Duration suspended{};
    Duration outside_cpu_time{};  // The node's meanwhile, outside every job.
    Overcharge overcharge;        // The node's ledger has not posted it yet.
};

// One node's ledger. It has no clock: readings and edges carry their own times.
class Ledger {
public:
    using AccountId = std::uint64_t;

    Ledger(std::vector<MeterInfo> meters, Topology topology, MonoTime start, Duration learning_window = 60s);

    MeterTree& meters() { return meters_; }
    [[nodiscard]] const MeterTree& meters() const { return meters_; }
    [[nodiscard]] std::vector<Baseline> baselines() const;
    // Passed over unless it is for this hardware, and better than what the meter has.
    void offer(const Baseline& baseline);
    void compare_with(const LikeIdle& like);
    IdleWatch& idle_watch() { return idle_watch_; }
    [[nodiscard]] const IdleWatch& idle_watch() const { return idle_watch_; }
    Track& node_cpu_microseconds() { return node_cpu_; }
    [[nodiscard]] const Topology& topology() const { return topology_; }
    [[nodiscard]] MonoTime settled_until() const { return settled_; }

    // The reference stays good until close().
    JobAccount& open(AccountId id, MonoTime start);
    void close(AccountId id) { accounts_.erase(id); }

    // While an ended job's device may still be lowered, what the node draws is not its baseline.
    void pause_learning(bool is_paused) { is_learning_paused_ = is_paused; }

    // The next reading of CPU time, the node's and each step's, is believed across so long a gap.
    void trust_cpu_time_across(Duration gap);

    // Charges everything up to `until`. Readings that come later for that time are passed over.
    NodeBalance settle(MonoTime until);

private:
    [[nodiscard]] MonoTime next_edge(MonoTime until) const;
    NodeBalance settle_interval(MonoTime from, MonoTime to);
    void estimate_unread_gpus();
    void learn_baselines(const Interval& interval);
    void post_overcharges(NodeBalance& balance);

    MeterTree meters_;
    Topology topology_;
    BaselineLearner learner_;
    IdleWatch idle_watch_;
    bool is_learning_paused_ = false;
    Track node_cpu_;
    std::map<AccountId, JobAccount> accounts_;
    MonoTime settled_;
    Overcharge unposted_;
};

}  // namespace sjoule
