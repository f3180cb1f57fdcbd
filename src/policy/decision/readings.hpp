#pragma once

#include "jobs/timeline/grid.hpp"
#include "jobs/timeline/held_node.hpp"
#include "policy/decision/rules.hpp"

// One node's series as a rule may use them: a value for each tick of a grid, or none if it cannot be trusted.
// While we slow a job, its values are the most that they could have been at full speed.
namespace sjoule {

// Finds watts that stay the same while utilisation moves. The agent has found those that ignore heat.
class StuckMeterDetector {
public:
    bool is_stuck(double watts, Real busy_percent, double tolerance_watts);

private:
    Real watts_;
    Real least_busy_;
    Real most_busy_;
};

// A GPU, or a node's CPUs.
struct MemberReadings {
    std::string label;
    double weight = 1;
    Real threshold;   // Empty if the rule cannot judge it.
    double best = 1;  // The most that an unread tick could have shown.
    std::vector<Real> values;
};

class NodeReadings {
public:
    NodeReadings(const HeldNode& node, const std::vector<Series>& series, const Grid& grid);

    [[nodiscard]] bool was_heard(std::size_t tick) const { return cpu_milliseconds_[tick].has_value(); }
    [[nodiscard]] bool was_suspended(std::size_t tick) const { return suspended_[tick]; }
    // Of its clock or power limit. 1 is full speed.
    [[nodiscard]] double level(std::size_t tick) const { return levels_[tick]; }
    // Or could have been, for all that is known.
    [[nodiscard]] bool gpus_were_busy(std::size_t tick) const;

    // `stuck` is kept from call to call, by the members' labels.
    [[nodiscard]] std::vector<MemberReadings> members(const PolicyRule& rule,
                                                      std::map<std::string, StuckMeterDetector>& stuck) const;

private:
    struct Gpu {
        std::vector<Real> watts;
        std::vector<Real> busy_percent;
        bool has_own_meter = false;
    };

    [[nodiscard]] Real full_speed_watts(std::size_t gpu, std::size_t tick) const;
    [[nodiscard]] double full_speed_use(double use, std::size_t tick) const;
    [[nodiscard]] Real trusted_use(std::size_t gpu, std::size_t tick) const;
    [[nodiscard]] MemberReadings gpu_member(const PolicyRule& rule, std::size_t gpu,
                                            std::map<std::string, StuckMeterDetector>& stuck) const;
    [[nodiscard]] MemberReadings cpu_member(const PolicyRule& rule) const;

    const HeldNode& node_;
    const Grid& grid_;
    std::vector<Real> cpu_milliseconds_;
    std::vector<Real> outside_cpu_percent_;
    std::vector<double> levels_;
    std::vector<bool> suspended_;
    std::vector<Gpu> gpus_;
};

// "A100" is in "NVIDIA A100-SXM4-80GB", and "A10" is not. The longest that is found wins.
Real watts_for_model(const std::map<std::string, double>& by_model, std::string_view model);

}  // namespace sjoule
