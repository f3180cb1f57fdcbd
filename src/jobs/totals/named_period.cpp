#include "jobs/totals/named_period.hpp"

#include <fmt/core.h>

#include "core/model/duration.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

std::optional<WallTime> start_of_month(std::chrono::year_month month, const TimeZone& zone) {
    const std::string text = fmt::format("{}-{:02}", int{month.year()}, unsigned{month.month()});
    const auto start = moment_option("", text, zone, {});
    return start ? std::optional{*start} : std::nullopt;
}

std::optional<Period> months_from(std::chrono::year_month first, int count, const TimeZone& zone) {
    if (!first.ok() || first.year() < std::chrono::year{1970} || first.year() > std::chrono::year{2200})
        return std::nullopt;
    return Period{start_of_month(first, zone), start_of_month(first + std::chrono::months{count}, zone)};
}

}  // namespace

std::optional<Period> named_period(const std::string& name, const TimeZone& zone, WallTime now) {
    namespace chrono = std::chrono;
    const chrono::sys_seconds local{chrono::seconds{to_unix_seconds(now) + zone.offset_at(to_unix_seconds(now))}};
    const chrono::year_month_day today{chrono::floor<chrono::days>(local)};
    const chrono::year_month month = today.year() / today.month();
    const chrono::year_month january = today.year() / chrono::January;
    if (name == "all") return Period{};
    if (name == "this-month") return Period{start_of_month(month, zone), {}};
    if (name == "this-year") return Period{start_of_month(january, zone), {}};
    if (name == "last-month") return months_from(month - chrono::months{1}, 1, zone);
    if (name == "last-year") return months_from(january - chrono::years{1}, 12, zone);

    // Slurm would read a year as minutes, and a month as days and hours.
    const auto year = name.size() >= 4 ? parse_integer<std::uint16_t>(name.substr(0, 4)) : std::nullopt;
    if (year && name.size() == 4) return months_from(chrono::year{*year} / chrono::January, 12, zone);
    if (year && name[4] == '-') {
        const auto number = parse_integer<std::uint8_t>(name.substr(5));
        return months_from(chrono::year{*year} / chrono::month{number.value_or(0)}, 1, zone);
    }
    const auto length = parse_integer<std::uint64_t>(name) ? std::nullopt : parse_duration(name);
    if (!length || *length > chrono::years{50}) return std::nullopt;
    return Period{chrono::floor<chrono::minutes>(now) - *length, {}};
}

}  // namespace sjoule
