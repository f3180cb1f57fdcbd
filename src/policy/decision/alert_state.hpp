#pragma once

#include "policy/decision/record.hpp"

// What the policy remembers.
namespace sjoule {

// The numbers are stored.
enum class Phase : std::uint8_t {
    clear = 0,
    told = 1,  // The warning was handed over, and the job's clock has yet to be read.
    warned = 2,
    signalled = 3,
    cancelled = 4,
    spared = 5,      // It would have been cancelled.
    signalling = 6,  // The signal is on record, and is not known to have reached the job.
};

constexpr bool has_signal(Phase phase) { return phase == Phase::signalling || phase == Phase::signalled; }
// The policy has signalled or cancelled the job, which may not have ended yet.
constexpr bool is_stopped(Phase phase) { return has_signal(phase) || phase == Phase::cancelled; }

constexpr std::array<std::string_view, 7> phase_names{"clear",     "warned",       "warned",   "signalled",
                                                      "cancelled", "would_cancel", "signalled"};

// One attempt under one rule. This is all that must outlast a restart, since the ticks can be made again.
struct AlertState {
    std::string rule;
    std::string terms;
    Phase phase = Phase::clear;
    PolicyMode mode = PolicyMode::observe;  // That of its warning.
    WallTime told_at{};                     // By the hub's steady clock.
    WallTime counted_from{};                // By the job's clock, as is the next.
    WallTime judged_until{};
    Duration counted{};  // Of the grace: the time since then that was read, and under the threshold.

    bool operator==(const AlertState&) const = default;
};

// The numbers are stored.
enum class Contact : std::uint8_t { mailed = 0, mailed_in_observe = 1, cancelled = 2, mailed_of_cancellation = 3 };

// When each user was last mailed or had a job cancelled, by the hub's steady clock. This limits the rate of both.
struct ThrottleState {
    std::map<std::pair<std::uint32_t, Contact>, WallTime> latest;
    bool paused = false;
};

}  // namespace sjoule
