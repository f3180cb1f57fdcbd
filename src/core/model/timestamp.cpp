#include "core/model/timestamp.hpp"

#include <array>
#include <ctime>

namespace sjoule {

std::string format_timestamp(WallTime time) {
    const std::time_t seconds = to_unix_seconds(time);
    std::tm fields{};
    gmtime_r(&seconds, &fields);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields)};
}

std::optional<WallTime> parse_timestamp(std::string_view text) {
    const std::string terminated{text};
    for (const char* form : {"%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%MZ", "%Y-%m-%d"}) {
        std::tm fields{};
        const char* end = strptime(terminated.c_str(), form, &fields);
        if (end == nullptr || *end != '\0') continue;
        const int day = fields.tm_mday;
        const WallTime time = from_unix_seconds(timegm(&fields));
        // timegm turns 30 February into a day of March.
        if (fields.tm_mday == day) return time;
    }
    return std::nullopt;
}

}  // namespace sjoule
