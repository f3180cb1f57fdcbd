#include "core/model/time_zone.hpp"

#include <algorithm>

namespace sjoule {
namespace {

auto first_after(const std::vector<TimeZone::Change>& changes, std::int64_t unix_seconds) {
    return std::upper_bound(changes.begin(), changes.end(), unix_seconds,
                            [](std::int64_t time, const TimeZone::Change& change) { return time < change.at_unix; });
}

}  // namespace

std::int32_t TimeZone::offset_at(std::int64_t unix_seconds) const {
    const auto next = first_after(changes, unix_seconds);
    return next == changes.begin() ? first_offset : std::prev(next)->offset;
}

std::int64_t TimeZone::next_change_after(std::int64_t unix_seconds) const {
    const auto next = first_after(changes, unix_seconds);
    return next == changes.end() ? never : next->at_unix;
}

std::optional<TimeZone::Readings> TimeZone::read(std::int64_t local_seconds) const {
    // No offset is as large as a day, and no zone changes twice in two.
    constexpr std::int64_t day = 86400;
    const auto next = first_after(changes, local_seconds - day);
    const std::int64_t by_old = local_seconds - (next == changes.begin() ? first_offset : std::prev(next)->offset);
    if (next == changes.end() || next->at_unix > local_seconds + day) return Readings{by_old, by_old};
    const std::int64_t by_new = local_seconds - next->offset;
    const bool old_fits = by_old < next->at_unix;
    const bool new_fits = by_new >= next->at_unix;
    if (!old_fits && !new_fits) return std::nullopt;
    return Readings{old_fits ? by_old : by_new, new_fits ? by_new : by_old};
}

}  // namespace sjoule
