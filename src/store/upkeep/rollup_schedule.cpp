#include "store/upkeep/rollup_schedule.hpp"

#include <algorithm>

namespace sjoule {

RollupSchedule::RollupSchedule(WallTime now, const TimeZone& zone, Duration refresh)
    : now_{now}, ended_by_{std::chrono::floor<std::chrono::seconds>(now - std::min<Duration>(10 * refresh, 5min))} {
    const std::chrono::seconds offset{zone.offset_at(to_unix_seconds(now))};
    hour_ = std::chrono::floor<std::chrono::hours>(now + offset) - offset;
    // slurmdbd may be in the middle of its sums, or may begin them before our calls have ended.
    is_near_a_rollup_ = now - hour_ < std::min<Duration>(20 * refresh, 10min) ||
                        hour_ + 1h - now < std::min<Duration>(6 * refresh, 3min);
}

bool RollupSchedule::is_due(const EnergyWrite& write) const {
    if (write.end > ended_by_) return false;
    return write.end >= hour_ ? write.submit >= hour_ : !is_near_a_rollup_;
}

WallTime RollupSchedule::reroll_since(const EnergyWrite& write) const {
    return write.end >= hour_ - 1h ? write.end : now_;
}

}  // namespace sjoule
