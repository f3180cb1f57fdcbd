#include "jobs/totals/calendar.hpp"

#include <algorithm>

#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t hour_ms = 3'600'000;
constexpr std::int64_t day_ms = 24 * hour_ms;
// 1970 began on a Thursday.
constexpr std::int64_t days_after_monday = 3;
constexpr std::size_t longest_cycle = 24;

constexpr std::int64_t floor_divide(std::int64_t amount, std::int64_t divisor) {
    return amount / divisor - (amount % divisor < 0 ? 1 : 0);
}

std::int64_t key_of_day(CalendarUnit unit, std::int64_t day) {
    if (unit == CalendarUnit::day) return day;
    if (unit == CalendarUnit::week) return floor_divide(day + days_after_monday, 7);
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day}}};
    const std::int64_t year = static_cast<int>(date.year());
    return unit == CalendarUnit::year ? year : year * 12 + static_cast<unsigned>(date.month()) - 1;
}

std::int64_t first_day(CalendarUnit unit, std::int64_t key) {
    if (unit == CalendarUnit::day) return key;
    if (unit == CalendarUnit::week) return key * 7 - days_after_monday;
    const std::int64_t months = unit == CalendarUnit::year ? key * 12 : key;
    const std::int64_t year = floor_divide(months, 12);
    const auto date = std::chrono::year{static_cast<int>(year)} / static_cast<int>(months - year * 12 + 1) / 1;
    return std::chrono::sys_days{date}.time_since_epoch().count();
}

}  // namespace

Calendar::Calendar(TimeZone zone) : zone_{std::move(zone)} { slices_.reserve(longest_cycle); }

const std::vector<Calendar::Slice>& Calendar::divide(const TimeSpan& span, CalendarUnit unit) {
    std::int64_t from = span.from.time_since_epoch().count();
    const std::int64_t to = std::max<std::int64_t>(span.to.time_since_epoch().count(), from + 1);
    slices_.clear();
    clocks_changed_ = false;
    share_per_ms_ = 1 / static_cast<double>(to - from);
    while (from < to) {
        if (from < offset_from_ms_ || from >= offset_until_ms_) find_offset(from);
        const std::int64_t stop = std::min(to, offset_until_ms_);
        cut(unit, from + offset_ms_, stop + offset_ms_);
        from = stop;
        clocks_changed_ = true;
    }
    if (slices_.size() == 1) slices_.front().share = 1;
    return slices_;
}

void Calendar::find_offset(std::int64_t unix_ms) {
    const auto& changes = zone_.changes;
    const auto next = std::partition_point(changes.begin(), changes.end(),
                                           [&](const auto& change) { return change.at_unix * 1000 <= unix_ms; });
    const bool first = next == changes.begin();
    offset_ms_ = std::int64_t{1000} * (first ? zone_.first_offset : std::prev(next)->offset);
    offset_from_ms_ = first ? -TimeZone::never : std::prev(next)->at_unix * 1000;
    offset_until_ms_ = next == changes.end() ? TimeZone::never : next->at_unix * 1000;
}

// Whole turns are counted and not walked, so a year's job costs no more than a week's.
template <std::int64_t width_ms, std::int64_t cycle>
void Calendar::cut_cycle(std::int64_t from_ms, std::int64_t to_ms) {
    const std::int64_t first = floor_divide(from_ms, width_ms);
    const std::int64_t last = floor_divide(to_ms - 1, width_ms);
    const std::int64_t turns = (last - first) / cycle;
    const std::int64_t last_step = (last - first) % cycle;
    std::int64_t key = first - floor_divide(first, cycle) * cycle;
    for (std::int64_t step = 0; step <= std::min(last - first, cycle - 1); ++step) {
        std::int64_t length_ms = (step <= last_step ? turns + 1 : turns) * width_ms;
        if (step == 0) length_ms -= from_ms - first * width_ms;
        if (step == last_step) length_ms -= (last + 1) * width_ms - to_ms;
        put(key, length_ms);
        key = key + 1 == cycle ? 0 : key + 1;
    }
}

void Calendar::cut(CalendarUnit unit, std::int64_t from_local_ms, std::int64_t to_local_ms) {
    if (unit == CalendarUnit::hour) {
        cut_cycle<hour_ms, 24>(from_local_ms, to_local_ms);
    } else if (unit == CalendarUnit::weekday) {
        constexpr std::int64_t shift_ms = days_after_monday * day_ms;
        cut_cycle<day_ms, 7>(from_local_ms + shift_ms, to_local_ms + shift_ms);
    } else {
        for (auto key = key_of_day(unit, floor_divide(from_local_ms, day_ms)); from_local_ms < to_local_ms; ++key) {
            const std::int64_t next_ms = first_day(unit, key + 1) * day_ms;
            // Beyond the years that chrono can name, the next month does not come later.
            const std::int64_t stop = next_ms > from_local_ms ? std::min(next_ms, to_local_ms) : to_local_ms;
            put(key, stop - from_local_ms);
            from_local_ms = stop;
        }
    }
}

void Calendar::put(std::int64_t key, std::int64_t length_ms) {
    const double share = static_cast<double>(length_ms) * share_per_ms_;
    if (clocks_changed_) {
        const auto recent = slices_.end() - static_cast<std::ptrdiff_t>(std::min(slices_.size(), longest_cycle));
        const auto met = std::find_if(recent, slices_.end(), [&](const Slice& slice) { return slice.key == key; });
        if (met != slices_.end()) {
            met->share += share;
            return;
        }
    }
    slices_.push_back({key, share});
}

WallTime end_of_local(std::chrono::hours unit, WallTime time, const TimeZone& zone) {
    const std::int64_t now = to_unix_seconds(time);
    const std::int64_t offset = zone.offset_at(now);
    const std::int64_t length = unit / 1s;
    return from_unix_seconds(
        std::min((floor_divide(now + offset, length) + 1) * length - offset, zone.next_change_after(now)));
}

std::string calendar_label(CalendarUnit unit, std::int64_t key) {
    constexpr std::array weekdays{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
    if (unit == CalendarUnit::hour || unit == CalendarUnit::year) return std::to_string(key);
    if (unit == CalendarUnit::weekday) return weekdays.at(static_cast<std::size_t>(key));
    const std::string time = format_timestamp(WallTime{std::chrono::days{first_day(unit, key)}});
    return time.substr(0, unit == CalendarUnit::month ? time.rfind('-') : time.find('T'));
}

}  // namespace sjoule
