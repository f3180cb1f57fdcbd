#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace sjoule {

// A time zone as a value, so that pure code can use one and the hub can use its caller's. All is in seconds:
// "unix" since 1970 in UTC, and "local" since 1970 on the zone's own clocks.
struct TimeZone {
    struct Change {
        std::int64_t at_unix = 0;
        std::int32_t offset = 0;

        bool operator==(const Change&) const = default;
    };

    // They differ only in the hour that comes twice each autumn.
    struct Readings {
        std::int64_t earlier_unix = 0;
        std::int64_t later_unix = 0;
    };

    static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

    std::int32_t first_offset = 0;
    std::vector<Change> changes;  // In order.

    [[nodiscard]] std::int32_t offset_at(std::int64_t unix_seconds) const;
    [[nodiscard]] std::int64_t next_change_after(std::int64_t unix_seconds) const;
    // Empty for a time that the clocks skipped in spring.
    [[nodiscard]] std::optional<Readings> read(std::int64_t local_seconds) const;
    bool operator==(const TimeZone&) const = default;
};

}  // namespace sjoule
