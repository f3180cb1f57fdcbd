#include "carbon/sources/slot_times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "carbon/sources/stated_zone.hpp"
#include "core/model/text.hpp"
#include "slurm/sacct/stamps.hpp"

namespace sjoule::grid {
namespace {

using sacct::DateOrder;

// Unix seconds, or one of sacct::Value's reasons why there are none.
sacct::Value seconds_in(std::string_view text, DateOrder& order, std::int32_t offset = 0) {
    if (const Real number = parse_integer<double>(text)) {
        // A spreadsheet counts days from 1900.
        if (*number > 36526 && *number < 73050) return std::llround((*number - 25569) * 86400) - offset;
        // To a spreadsheet, 1.68E+09 is the same number.
        if (text.find_first_of("eE") != std::string_view::npos) return sacct::unreadable;
        const double seconds = *number > 1e11 ? *number / 1000 : *number;
        return seconds > 9.4e8 && seconds < 4.2e9 ? std::llround(seconds) : sacct::unreadable;
    }
    std::string stamp{text};
    if (stamp.find(':') == std::string::npos) stamp += " 00:00";
    const TimeZone zone{offset, {}};
    sacct::StampReader reader{zone};
    reader.share_date_order(order);
    return reader.read(stamp).unix_seconds;
}

struct WrittenTime {
    std::string_view clock;
    std::string_view zone{};  // The name after it, as in "02:00 CEST", "02:00 (CET)" or "02:00+02:00[Europe/Paris]".
};

WrittenTime written_time(std::string_view text) {
    const auto gap = text.find_last_of(" ([");
    if (gap == std::string_view::npos || text.find(':') > gap) return {text};
    const std::string_view name = text.substr(gap + 1, text.find_first_of(")]", gap) - gap - 1);
    const bool is_name = name.size() >= 3 && std::ranges::all_of(name.substr(0, 3), [](char letter) {
                             return letter >= 'A' && letter <= 'Z';
                         });
    if (!is_name && name.find('/') == std::string_view::npos) return {text};
    return {trim(text.substr(0, gap)), name};
}

// The start and the end of a range. The end of any other text is empty.
std::pair<std::string_view, std::string_view> ends_of_range(std::string_view text) {
    const auto dash = text.find(" - ", text.find(':'));
    if (dash == std::string_view::npos) return {text, {}};
    return {text.substr(0, dash), text.substr(dash + 3)};
}

struct ClockTime {
    std::int64_t seconds = 0;  // On the file's clocks, unless they are Unix seconds.
    bool is_unix = false;
    std::string_view zone;  // The text that names it, if the row has one.
};

struct ClockRow {
    const Reading* reading = nullptr;
    ClockTime from;
    std::optional<ClockTime> to;
};

Result<ClockTime> clock_time(std::string_view text, const Reading& row, DateOrder& order, bool heading_has_zone) {
    const auto [clock, zone] = written_time(text);
    const sacct::Value seconds = seconds_in(clock, order);
    if (!sacct::known(seconds)) {
        return fail(
            fmt::format("{}: {} {}. Write times as 2026-01-31T14:00Z.", row.place, in_quotes(text),
                        seconds == sacct::day_or_month ? "could have its day or its month first" : "is not a time"));
    }
    // Beside a heading such as "Datetime (UTC)", a column of zones only says where the grid is.
    const bool uses_column = zone.empty() && !heading_has_zone;
    return ClockTime{seconds, seconds == seconds_in(clock, order, 3600), uses_column ? row.zone : zone};
}

Result<std::vector<ClockRow>> clock_rows(const std::vector<Reading>& readings, bool heading_has_zone) {
    // One date such as 13/01/2024 settles the order for all.
    DateOrder order{DateOrder::day_first | DateOrder::month_first};
    for (const Reading& row : readings) {
        const auto [start, end] = ends_of_range(row.from);
        for (const std::string_view text : {start, end, std::string_view{row.to}}) {
            if (!order.is_settled() && !text.empty()) seconds_in(written_time(text).clock, order);
        }
    }
    std::vector<ClockRow> rows;
    for (const Reading& row : readings) {
        const auto [start, range_end] = ends_of_range(row.from);
        const std::string_view end = range_end.empty() ? row.to : range_end;
        const auto from = clock_time(start, row, order, heading_has_zone);
        auto to = end.empty() ? from : clock_time(end, row, order, heading_has_zone);
        if (!from || !to) return fail(from ? to.error() : from.error());
        if (to->zone.empty()) to->zone = from->zone;
        rows.push_back({&row, *from, end.empty() ? std::nullopt : std::optional{*to}});
    }
    return rows;
}

// By the text that names each. The empty text stands for the zone of the whole file.
using ZonesByName = std::map<std::string_view, StatedZone>;

Result<ZonesByName> zones_of_rows(const std::vector<ClockRow>& rows) {
    ZonesByName zones;
    for (const ClockRow& row : rows) {
        for (const ClockTime& time : {row.from, row.to.value_or(row.from)}) {
            if (time.is_unix || zones.contains(time.zone)) continue;
            const auto zone = time.zone.empty() ? StatedZone{} : zone_in_cell(time.zone);
            if (!zone) return fail(row.reading->place + ": " + zone.error().message);
            zones.emplace(time.zone, *zone);
        }
    }
    return zones;
}

// Gives each row's moments. In the hour that comes twice in autumn, the order of the rows tells which is which.
class SlotPlacer {
public:
    SlotPlacer(const std::vector<ClockRow>& rows, const ZonesByName& zones) : rows_{rows}, zones_{zones} {
        std::optional<std::int64_t> last;
        for (const ClockRow& row : rows) {
            const auto moments = moments_of(row.from);
            if (!moments || moments->earlier_unix != moments->later_unix) continue;
            rises_ = rises_ || (last && moments->earlier_unix > *last);
            falls_ = falls_ || (last && moments->earlier_unix < *last);
            last = moments->earlier_unix;
        }
    }

    Result<std::vector<SlotTime>> place() {
        std::vector<SlotTime> times;
        for (const ClockRow& row : rows_) {
            const auto time = place_row(row);
            if (!time) return fail(row.reading->place + ": " + time.error().message);
            times.push_back(*time);
        }
        return times;
    }

private:
    [[nodiscard]] std::optional<TimeZone::Readings> moments_of(const ClockTime& time) const {
        if (time.is_unix) return TimeZone::Readings{time.seconds, time.seconds};
        return zones_.at(time.zone).literal.read(time.seconds);
    }

    [[nodiscard]] std::optional<std::int64_t> end_after(std::int64_t from, const ClockTime& end) const {
        if (!end.is_unix) {
            // A slot that ends as the clocks change is often written by the old clocks.
            const TimeZone& zone = zones_.at(end.zone).literal;
            const std::int64_t by_same_clocks = end.seconds - zone.offset_at(from);
            if (by_same_clocks > from && by_same_clocks <= zone.next_change_after(from)) return by_same_clocks;
        }
        const auto moments = moments_of(end);
        return moments && moments->later_unix > from ? std::optional{moments->later_unix} : std::nullopt;
    }

    Result<SlotTime> place_row(const ClockRow& row) {
        const Reading& reading = *row.reading;
        const auto moments = moments_of(row.from);
        if (!moments && stands_for_nothing(reading.actual) && stands_for_nothing(reading.forecast)) return SlotTime{};
        if (!moments)
            return fail("the clocks skipped " + in_quotes(reading.from) + " in its time zone. Correct it or the zone.");
        std::int64_t from = moments->earlier_unix;
        if (moments->later_unix != from) {
            if (rises_ && falls_) {
                return fail(in_quotes(reading.from) +
                            " came twice when the clocks went back. Sort the rows, keep one region's, or write the "
                            "times with their offsets.");
            }
            const bool is_first = repeated_.insert(row.from.seconds).second;
            if (is_first == falls_) from = moments->later_unix;
        }
        if (!row.to) return SlotTime{from_unix_seconds(from)};
        const auto to = end_after(from, *row.to);
        if (!to) return fail("the slot ends before it begins. Mend its times.");
        return SlotTime{from_unix_seconds(from), from_unix_seconds(*to)};
    }

    const std::vector<ClockRow>& rows_;
    const ZonesByName& zones_;
    std::set<std::int64_t> repeated_;
    bool rises_ = false;
    bool falls_ = false;
};

// A wrong zone shows as a gap or a repeat where the clocks change.
std::size_t uneven_steps(const std::vector<SlotTime>& times) {
    std::vector<WallTime> starts;
    for (const SlotTime& time : times) {
        if (time.from) starts.push_back(*time.from);
    }
    std::size_t count = 0;
    for (std::size_t i = 2; i < starts.size(); ++i) {
        if (starts[i] - starts[i - 1] != starts[i - 1] - starts[i - 2]) ++count;
    }
    return count;
}

Result<std::vector<SlotTime>> placed_in_likelier_zone(const std::vector<ClockRow>& rows, ZonesByName zones) {
    auto literal = SlotPlacer{rows, zones}.place();
    // A file that has both CET and CEST means each literally.
    if (zones.size() != 1) return literal;
    StatedZone& zone = zones.begin()->second;
    if (!zone.regional) return literal;
    zone.literal = *zone.regional;
    auto regional = SlotPlacer{rows, zones}.place();
    if (!literal || !regional) return regional ? regional : literal;
    const auto by_literal = uneven_steps(*literal);
    const auto by_regional = uneven_steps(*regional);
    const bool is_regional = by_regional == by_literal ? zone.is_usually_regional : by_regional < by_literal;
    return is_regional ? regional : literal;
}

}  // namespace

bool looks_like_time(std::string_view text) {
    DateOrder order;
    const sacct::Value seconds = seconds_in(written_time(ends_of_range(text).first).clock, order);
    return sacct::known(seconds) || seconds == sacct::day_or_month;
}

bool has_own_zone(std::string_view time) {
    const auto [clock, zone] = written_time(ends_of_range(time).first);
    DateOrder order{DateOrder::day_first};
    return !zone.empty() || seconds_in(clock, order) == seconds_in(clock, order, 3600);
}

Result<SlotTimes> times_of(const Readings& readings) {
    const auto heading_zone = zone_stated_in(readings.time_heading);
    const auto rows = clock_rows(readings.rows, heading_zone && *heading_zone);
    if (!rows) return fail(rows.error());
    auto zones = zones_of_rows(*rows);
    if (!zones) return fail(zones.error());
    bool is_utc_assumed = false;
    if (zones->contains("")) {
        const auto stated = heading_zone && !*heading_zone ? zone_stated_in(readings.zone_title) : heading_zone;
        if (!stated) return fail(stated.error());
        const std::string& statement =
            names_local_time(readings.time_heading) ? readings.time_heading : readings.zone_title;
        if (!*stated && names_local_time(statement)) {
            return fail(
                fmt::format("the times under {} are not in UTC, and do not say how far from it they are. Name their "
                            "zone in the heading, as in: time (Europe/Paris)",
                            in_quotes(trim(statement))));
        }
        if (!*stated && zones->size() > 1) {
            const auto bare = std::ranges::find_if(
                *rows, [](const ClockRow& row) { return !row.from.is_unix && row.from.zone.empty(); });
            const std::string place = bare != rows->end() ? bare->reading->place : "one slot";
            return fail(place + ": it names no time zone, and other rows do. Add its zone.");
        }
        is_utc_assumed = !*stated;
        zones->at("") = stated->value_or(readings.prices ? StatedZone{readings.prices->usual_zone} : StatedZone{});
    }
    return placed_in_likelier_zone(*rows, *std::move(zones)).map([&](const std::vector<SlotTime>& times) {
        return SlotTimes{times, is_utc_assumed};
    });
}

}  // namespace sjoule::grid
