#include <algorithm>

#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "jobs/totals/period.hpp"

namespace sjoule {
namespace {

WallTime moment_of_local(std::int64_t seconds, const TimeZone& zone) {
    const auto readings = zone.read(seconds);
    // Some zones' clocks skip midnight itself.
    return from_unix_seconds(readings ? readings->earlier_unix : seconds - zone.offset_at(seconds - 86400));
}

std::optional<WallTime> parse_moment(std::string text, const TimeZone& zone, WallTime now) {
    // Slurm would read a year as minutes, and a month as days and hours.
    if (text.size() == 4 && parse_integer<int>(text) >= 1970) text += "-01";
    const bool dated = text.size() >= 7 && text.find_first_not_of("0123456789") == 4 && text[4] == '-';
    if (!dated) {
        const auto ago =
            text.find_first_not_of("0123456789") != std::string::npos ? parse_duration(text) : std::nullopt;
        if (text == "now") return now;
        return ago ? std::optional{now - *ago} : std::nullopt;
    }
    std::replace(text.begin(), text.end(), ' ', 'T');
    if (text.ends_with('Z')) return parse_timestamp(text);
    if (text.size() == 7) text += "-01";
    const auto local = parse_timestamp(text.find('T') == std::string::npos ? text : text + "Z");
    if (!local) return std::nullopt;
    return moment_of_local(local->time_since_epoch() / 1s, zone);
}

}  // namespace

WallTime start_of_day(std::chrono::local_days date, const TimeZone& zone) {
    return moment_of_local(date.time_since_epoch() / 1s, zone);
}

Result<WallTime> moment_option(std::string_view option, const std::string& text, const TimeZone& zone, WallTime now) {
    if (const auto moment = parse_moment(text, zone, std::chrono::floor<std::chrono::seconds>(now))) return *moment;
    return fail(std::string{option} + ": '" + text +
                "' is neither a time such as 2026-01-31 or 2026-01-31T14:00:00Z nor a duration before now such as 8h.");
}

Result<std::chrono::seconds> duration_option(std::string_view option, const std::string& text,
                                             std::chrono::seconds least) {
    const auto duration = parse_duration(text);
    if (duration >= least) return *duration;
    return fail(std::string{option} + ": '" + text + "' is not a duration such as 90m, 4h, 2d or 1-12:00:00.");
}

Result<Period> parse_period(const std::string& since, const std::string& until, const TimeZone& zone, WallTime now) {
    Period period;
    for (const auto& [option, text, into] :
         {std::tuple{"--since", since, &period.since}, std::tuple{"--until", until, &period.until}}) {
        if (text.empty()) continue;
        const auto moment = moment_option(option, text, zone, now);
        if (!moment) return fail(moment.error());
        *into = *moment;
    }
    if (period.since && period.until && *period.since > *period.until) {
        return fail("the period ends before it begins. Give a --since before --until.");
    }
    return period;
}

}  // namespace sjoule
