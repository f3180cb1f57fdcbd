#pragma once

#include "core/model/units.hpp"

namespace sjoule::spank {

constexpr Duration longest_wait_for_report = 1s;

// The batch step's exit hook counts as run time, so waiting in it could make a job a TIMEOUT.
// Limits and OverTimeLimit are whole minutes, and a limit can be changed at any time, so the
// end of every minute is treated as the limit. `anchor` is Slurm's end time for the job, which it
// enforces a second later. Without it, prologs may have taken any time, and only a young step waits.
constexpr bool may_wait_for_report(MonoTime now, MonoTime step_start, std::optional<MonoTime> anchor) {
    if (now - step_start < 2s) return true;
    if (!anchor) return now - step_start < 20s;
    const Duration into_minute = ((now - *anchor) % 1min + 1min) % 1min;
    return into_minute >= 2s && into_minute < 58s - longest_wait_for_report;
}

}  // namespace sjoule::spank
