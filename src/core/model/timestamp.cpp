#include "core/model/timestamp.hpp"

#include <array>
#include <ctime>

#include "core/model/text_buffer.hpp"

namespace sjoule {
namespace {

constexpr std::string_view full_timestamp_form = "0000-00-00T00:00:00Z";

// A list of a million jobs has several million times, and strptime() would take longer than all the rest.
std::optional<WallTime> parse_full_timestamp(std::string_view text) {
    const auto fits = [](char letter, char form) {
        return form == '0' ? letter >= '0' && letter <= '9' : letter == form;
    };
    if (!std::ranges::equal(text, full_timestamp_form, fits)) return std::nullopt;
    const auto pair = [&](std::size_t at) { return static_cast<unsigned>((text[at] - '0') * 10 + text[at + 1] - '0'); };
    const std::chrono::year_month_day date{std::chrono::year{static_cast<int>(pair(0) * 100 + pair(2))},
                                           std::chrono::month{pair(5)}, std::chrono::day{pair(8)}};
    if (!date.ok() || pair(11) > 23 || pair(14) > 59 || pair(17) > 59) return std::nullopt;
    return std::chrono::sys_days{date} + std::chrono::seconds{pair(11) * 3600 + pair(14) * 60 + pair(17)};
}

}  // namespace

char* write_timestamp(char* into, WallTime time) {
    constexpr std::time_t start_of_year_10000 = 253'402'300'800;
    const std::time_t seconds = to_unix_seconds(time);
    if (seconds < 0 || seconds >= start_of_year_10000) {
        std::tm fields{};
        gmtime_r(&seconds, &fields);
        return into + std::strftime(into, timestamp_room, "%Y-%m-%dT%H:%M:%SZ", &fields);
    }
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{seconds / 86400}}};
    const auto year = static_cast<unsigned>(static_cast<int>(date.year()));
    const auto of_day = static_cast<unsigned>(seconds % 86400);
    const auto pair = [&](std::size_t at, unsigned number) {
        into[at] = static_cast<char>('0' + number / 10);
        into[at + 1] = static_cast<char>('0' + number % 10);
    };
    std::ranges::copy(full_timestamp_form, into);
    pair(0, year / 100);
    pair(2, year % 100);
    pair(5, static_cast<unsigned>(date.month()));
    pair(8, static_cast<unsigned>(date.day()));
    pair(11, of_day / 3600);
    pair(14, of_day / 60 % 60);
    pair(17, of_day % 60);
    return into + full_timestamp_form.size();
}

std::string format_timestamp(WallTime time) {
    std::array<char, timestamp_room> text{};
    return {text.data(), write_timestamp(text.data(), time)};
}

std::optional<WallTime> parse_timestamp(std::string_view text) {
    if (const auto time = parse_full_timestamp(text)) return time;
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
