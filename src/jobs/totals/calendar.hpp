#pragma once

#include <string>
#include <vector>

#include "jobs/totals/period.hpp"

namespace sjoule {

// Hours and weekdays come round again; the others do not. Weeks start on Monday.
enum class CalendarUnit : std::uint8_t { hour, weekday, day, week, month, year };

constexpr std::array<std::string_view, 6> calendar_unit_names{"hour", "weekday", "day", "week", "month", "year"};
constexpr const auto& names_of(CalendarUnit) { return calendar_unit_names; }

// Divides spans of time by what a zone's clocks showed.
class Calendar {
public:
    struct Slice {
        std::int64_t key = 0;  // Consecutive units have consecutive keys.
        double share = 0;
    };

    explicit Calendar(TimeZone zone);

    // Each unit that the span touches, once. The result lasts until the next call.
    const std::vector<Slice>& divide(const TimeSpan& span, CalendarUnit unit);
    [[nodiscard]] const TimeZone& zone() const { return zone_; }

private:
    void find_offset(std::int64_t unix_ms);
    void cut(CalendarUnit unit, std::int64_t from_local_ms, std::int64_t to_local_ms);
    template <std::int64_t width_ms, std::int64_t cycle>
    void cut_cycle(std::int64_t from_ms, std::int64_t to_ms);
    void put(std::int64_t key, std::int64_t length_ms);

    TimeZone zone_;
    std::int64_t offset_ms_ = 0;
    std::int64_t offset_from_ms_ = 0;
    std::int64_t offset_until_ms_ = 0;
    bool clocks_changed_ = false;
    double share_per_ms_ = 0;
    std::vector<Slice> slices_;
};

// The end of the local hour or day, or the next change of the clocks if that comes first.
WallTime end_of_local(std::chrono::hours unit, WallTime time, const TimeZone& zone);

// "14", "Monday", "2026-01-31", a week's Monday, "2026-01", "2026".
std::string calendar_label(CalendarUnit unit, std::int64_t key);

}  // namespace sjoule
