#pragma once

#include "model/units.hpp"

namespace sjoule::spank {

constexpr Duration longest_wait_for_report = 1s;

// The batch step's exit hook counts as run time, so waiting in it could make a job a TIMEOUT.
// Limits and OverTimeLimit are whole minutes, and a limit can be changed at any time, so the
// end of every minute is treated as the limit. `anchor` is up to 2 s after the start of one.
// Without it a site's prolog may have taken any time, and only a young step is safe.
constexpr bool may_wait_for_report(MonoTime now, MonoTime step_start, std::optional<MonoTime> anchor) {
    if (!anchor) return now - step_start < 20s;
    const Duration into_minute = ((now - *anchor) % 1min + 1min) % 1min;
    const bool just_started = now >= *anchor && now - *anchor < 2s && *anchor <= step_start;
    return just_started || (into_minute >= 2s && into_minute < 57s - longest_wait_for_report);
}

}  // namespace sjoule::spank
