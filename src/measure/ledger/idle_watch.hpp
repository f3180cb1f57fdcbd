#pragma once

#include "health/persistence.hpp"
#include "measure/ledger/baseline_learner.hpp"
#include "measure/ledger/split.hpp"

namespace sjoule {

// One look at a GPU that is not being read.
struct GpuGlance {
    std::optional<double> watts;
    std::optional<double> utilization;
};

// What the ledger's meters and accounts do not show.
struct UnmeteredUse {
    // Slurm runs a job here that has no account, or whose GPUs are unknown. Any hardware may then be held.
    bool has_unknown_holder = false;
    bool is_cuda_in_use = false;               // While NVML is closed.
    std::map<std::string, GpuGlance> glances;  // By meter. They were taken during that use.
};

// Watches the hardware that no job holds, for load and for an unusual idle power.
class IdleWatch {
public:
    explicit IdleWatch(std::size_t meters) : meters_(meters) {}

    void set_window(Duration window) { window_ = window; }
    void set_unmetered_use(UnmeteredUse use) { unmetered_ = std::move(use); }
    // Whether something that the ledger cannot see may be drawing power.
    [[nodiscard]] bool suspects_unmetered_load(const MeterTree& tree) const;
    [[nodiscard]] std::optional<double> glanced_watts(const MeterInfo& meter) const;

    struct Node {
        const MeterTree& tree;
        const BaselineLearner& learner;
        int cores;
    };

    // `may_be_lowered` says that an ended job's device has not been restored yet.
    void note(const Node& node, const Interval& interval, Microjoules system, bool may_be_lowered);

    // They have no node's name.
    [[nodiscard]] NodeFindings findings(const MeterTree& tree, WallTime now) const;
    // One for each real meter.
    [[nodiscard]] std::vector<IdleReading> idle_readings(const MeterTree& tree) const;

private:
    struct MeterSlot {
        Microjoules energy;
        Duration known{};
        Duration busy{};
        bool was_held = false;
    };

    // A minute or less, which is judged as a whole.
    struct Slot {
        Duration length{};
        double outside_core_seconds = 0;  // On cores that no job held.
        Microjoules system;
        bool was_occupied = false;
        std::vector<MeterSlot> meters;
    };

    struct Symptom {
        Persistence persistence;
        std::string text;
    };

    struct WatchedMeter {
        Symptom load;
        Symptom idle;
        Duration at_rest{};
        std::deque<double> idle_watts;
    };

    struct Draw {
        double watts = 0;
        double baseline_watts = 0;
    };

    [[nodiscard]] std::optional<double> watts_of(const MeterTree& tree, std::size_t meter) const;
    [[nodiscard]] std::optional<Draw> draw_of_empty_node(const MeterTree& tree) const;
    [[nodiscard]] double cpu_excess_watts(const MeterTree& tree) const;
    // These two give the excess power, if there is load.
    std::optional<double> judge_gpu_load(const MeterTree& tree, std::size_t meter);
    std::optional<double> judge_cpu_load(const Node& node);
    bool judge_load(const Node& node);
    void judge_idle_power(const Node& node, std::size_t meter, bool has_load);
    [[nodiscard]] std::optional<NodeFinding> load_finding(WallTime now) const;
    [[nodiscard]] std::optional<NodeFinding> idle_finding(const MeterTree& tree, WallTime now) const;

    Duration window_ = HealthTiming{}.window;
    UnmeteredUse unmetered_;
    Slot slot_;
    std::vector<WatchedMeter> meters_;
    Symptom cpu_load_;
    Symptom any_load_;
};

}  // namespace sjoule
