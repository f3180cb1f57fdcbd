#include "output/text/figures.hpp"

#include <fmt/core.h>

#include <set>

#include "core/model/quantities.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

WallTime on_clock(WallTime time, const TimeZone& zone) { return time + std::chrono::seconds{offset_of(zone, time)}; }

}  // namespace

std::string format_amount(Real amount) {
    if (!amount) return "";
    if (*amount <= 0 || *amount >= 99.95) return with_commas(fmt::format("{:.0f}", *amount));
    if (*amount < 1e-6) return "<0.000001";
    if (*amount >= 9.995) return fmt::format("{:.1f}", *amount);
    return fmt::format("{:.{}f}", *amount, std::max(2, 1 - static_cast<int>(std::floor(std::log10(*amount)))));
}

std::string format_money(Real amount) {
    if (!amount || *amount >= 99.995) return format_amount(amount);
    return *amount > 0 && *amount < 0.005 ? "<0.01" : fmt::format("{:.2f}", *amount);
}

std::string format_energy(Real joules) { return joules ? energy_unit(*joules)(*joules) : ""; }

std::string format_marked_energy(Real joules, std::optional<Quality> quality) {
    if (!joules) return "";
    if (quality == Quality::estimated) return '~' + format_energy(joules);
    return (quality == Quality::accounting ? "*" : "") + format_energy(joules);
}

std::string format_percent(Real ratio) {
    if (!ratio) return "";
    if (*ratio > 1e-6 && *ratio <= 0.005) return "<1%";
    if (*ratio >= 0.995 && *ratio < 1 - 1e-6) return ">99%";
    return fmt::format("{:.0f}%", *ratio * 100);
}

std::string format_elapsed(Real seconds) { return seconds ? format_duration(*seconds) : ""; }

std::int32_t offset_of(const TimeZone& zone, WallTime time) { return zone.offset_at(to_unix_seconds(time)); }

std::string format_local_time(WallTime time, const TimeZone& zone) {
    const std::string text = format_timestamp(on_clock(time, zone));
    const auto date_end = text.find('T');
    return text.substr(0, date_end) + ' ' + text.substr(date_end + 1, 5);
}

std::string format_offsets(const TimeZone& zone) {
    std::set<std::int32_t> offsets{zone.first_offset};
    for (const auto& change : zone.changes) offsets.insert(change.offset);
    std::string text = "UTC";
    if (offsets == std::set<std::int32_t>{0}) return text;
    const char* separator = "";
    for (const std::int64_t offset : offsets) {
        text += fmt::format("{}{}{:02}:{:02}", std::exchange(separator, "/"), offset < 0 ? '-' : '+',
                            std::abs(offset) / 3600, std::abs(offset) / 60 % 60);
    }
    return text;
}

std::string format_zoned_time(WallTime time, const TimeZone& zone) {
    return format_local_time(time, zone) + " " + format_offsets({offset_of(zone, time), {}});
}

std::string format_period(const ReportPeriod& covers) {
    const auto [since, until] = covers.period;
    const auto local = [&](WallTime time) { return format_local_time(time, covers.zone); };
    const auto date = [&](WallTime time) { return local(time).substr(0, local(time).find(' ')); };
    const auto is_midnight = [&](WallTime time) { return on_clock(time, covers.zone).time_since_epoch() % 24h == 0s; };
    if (!since && !until) return "";
    const std::string zone = " (" + format_offsets(covers.zone) + ")";
    if (!since || !until) return (since ? "since " + local(*since) : "until " + local(*until)) + zone;
    if (*since >= *until || !is_midnight(*since) || !is_midnight(*until)) {
        return local(*since) + " to " + local(*until) + zone;
    }
    const std::string last = date(*until - 1s);
    return date(*since) + (date(*since) == last ? "" : " to " + last) + zone;
}

}  // namespace sjoule
