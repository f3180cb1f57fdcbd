#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/model/note.hpp"
#include "core/model/units.hpp"

// What slowing a job has done. A "level" is a clock or a power limit as a share of the one that was in force: 1 is full
// speed. A "slowdown" is the added time over the time at full speed: 0.05 is 5%.
namespace sjoule {

// The numbers of these two are stored.
enum class ControlKind : std::uint8_t { gpu_clock = 0, gpu_power_limit = 1, cpu_clock = 2, package_power_limit = 3 };
enum class TrialArm : std::uint8_t { none = 0, control = 1, treated = 2 };

constexpr std::array<std::string_view, 4> control_kind_names{"gpu-clock", "gpu-power-limit", "cpu-clock",
                                                             "package-power-limit"};
constexpr std::array<std::string_view, 3> trial_arm_names{"none", "control", "treated"};
constexpr const auto& names_of(ControlKind) { return control_kind_names; }
constexpr const auto& names_of(TrialArm) { return trial_arm_names; }

constexpr bool is_clock(ControlKind kind) { return kind == ControlKind::gpu_clock || kind == ControlKind::cpu_clock; }
constexpr bool is_for_gpus(ControlKind kind) {
    return kind == ControlKind::gpu_clock || kind == ControlKind::gpu_power_limit;
}

// "5%", "2.5%" or "0", in hundredths of a percent. Any other bare number could be meant as a share or as a percentage.
std::optional<int> parse_slowdown(std::string_view text);
constexpr double basis_points_per_one = 10'000;

// What a job's hooks on one node have said about slowing it.
struct SlowdownRequest {
    std::optional<int> basis_points;  // The lowest that any of them gave.
    bool sets_frequency = false;
    bool has_step_time_limit = false;
    // The extern step comes before the job's own environment can be seen.
    bool has_run_a_step = false;

    bool operator==(const SlowdownRequest&) const = default;
};

// What the tuner found, by comparing the job with itself at full speed. Estimates of separate stretches add up.
struct TunedEstimate {
    Duration tuned{};  // The running time that it covers.
    double added_seconds = 0;
    double added_seconds_variance = 0;
    double saved_joules = 0;  // On the job's whole share of one node. It is negative if the probes cost more.
    double saved_joules_variance = 0;

    TunedEstimate& operator+=(const TunedEstimate& other) {
        tuned += other.tuned;
        added_seconds += other.added_seconds;
        added_seconds_variance += other.added_seconds_variance;
        saved_joules += other.saved_joules;
        saved_joules_variance += other.saved_joules_variance;
        return *this;
    }
    bool operator==(const TunedEstimate&) const = default;
};

// One node's account of a job that accepted a slowdown.
struct PartSaving {
    double allowed_slowdown = 0;
    std::optional<Note> obstacle;  // Why it was not slowed, or why that stopped.
    std::optional<ControlKind> control;
    TrialArm trial = TrialArm::none;
    Duration limit_extension{};  // What the hub added to the job's time limit.
    Duration lowered{};          // The running time at any level under 1.
    // The part of that time under a clock ceiling, with no progress to judge by, and the most that this can have added.
    Duration under_ceiling{};
    Duration most_added_by_ceiling{};
    // Only the node that ran the tuner has these. The job's other nodes followed its levels.
    std::optional<TunedEstimate> estimate;
    std::optional<double> best_level;

    bool operator==(const PartSaving&) const = default;
};

}  // namespace sjoule
