#pragma once

#include <array>
#include <string_view>

#include "core/model/units.hpp"

namespace sjoule {

// The numbers are stored. The first two are open, and nothing follows any of the others.
enum class PlanState : std::uint8_t {
    held = 0,     // By the hook, until the hub has planned it.
    waiting = 1,  // For its planned start.
    waited = 2,
    small_gain = 3,
    no_room = 4,
    no_forecast = 5,
    has_deadline = 6,
    changed = 7,  // Someone else has set its start.
    not_planned = 8,
};

constexpr std::array<std::string_view, 9> plan_state_names{
    "held", "waiting", "waited", "small-gain", "no-room", "no-forecast", "has-deadline", "changed", "not-planned"};

constexpr bool is_open(PlanState state) { return state <= PlanState::waiting; }

// What the hub has done about a job that may wait for cleaner electricity. An array has one for all its tasks.
struct CarbonPlan {
    PlanState state = PlanState::held;
    WallTime allowed_until;
    WallTime start;  // The StartTime that it was last given.
    // The one before. It is the job's still if the hub stopped between storing a move and making it.
    WallTime earlier_start;
    std::optional<double> intensity;            // Expected, over its run.
    std::optional<double> intensity_at_submit;  // The same, had it not waited.
    std::optional<double> joules;               // Expected of one task.

    bool operator==(const CarbonPlan&) const = default;
};

}  // namespace sjoule
