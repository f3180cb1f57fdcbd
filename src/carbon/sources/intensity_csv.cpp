#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "carbon/sources/readings.hpp"
#include "carbon/sources/slot_times.hpp"
#include "carbon/sources/stated_zone.hpp"
#include "core/model/csv_cell.hpp"
#include "core/model/text.hpp"
#include "core/model/text_limits.hpp"

namespace sjoule::grid {
namespace {

using Column = std::optional<std::size_t>;
using Columns = std::vector<std::size_t>;

constexpr std::size_t most_title_rows = 50;

struct CsvRow {
    int line = 0;
    std::vector<std::string> cells;  // Unquoted and trimmed, and without the empty ones at its end.

    [[nodiscard]] std::string_view operator[](std::size_t column) const {
        return column < cells.size() ? std::string_view{cells[column]} : std::string_view{};
    }
};

// Spreadsheets pad with no-break spaces.
std::string tidied(std::string cell) {
    for (const std::string_view space : {"\xc2\xa0", "\xe2\x80\xaf"}) {
        for (auto at = cell.find(space); at != std::string::npos; at = cell.find(space, at))
            cell.replace(at, space.size(), " ");
    }
    return std::string{trim(cell)};
}

// It leaves out the rows that are empty or begin with #. A run of spaces is one delimiter.
std::vector<CsvRow> csv_rows(std::string_view text, char delimiter) {
    std::vector<CsvRow> rows;
    const std::string separators{delimiter, '\n'};
    for (int line = 1; !text.empty();) {
        CsvRow row{line, {}};
        for (bool has_more = true; has_more;) {
            std::string cell;
            // A cell with bad quotes is kept, so that the error about its value can show it.
            take_csv_cell(text, separators, cell);
            has_more = text.starts_with(delimiter);
            text = text.substr(text.empty() ? 0 : 1);
            line += static_cast<int>(std::ranges::count(cell, '\n')) + (has_more ? 0 : 1);
            if (delimiter != ' ' || !cell.empty()) row.cells.push_back(tidied(std::move(cell)));
        }
        while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
        if (!row.cells.empty() && !row[0].starts_with('#')) rows.push_back(std::move(row));
    }
    return rows;
}

bool has_time(const CsvRow& row) { return std::ranges::any_of(row.cells, looks_like_time); }

bool is_data(const CsvRow& row) {
    const auto is_value = [](const std::string& cell) { return looks_like_number(cell) && !looks_like_time(cell); };
    return has_time(row) && std::ranges::any_of(row.cells, is_value);
}

bool is_time_of_day(std::string_view cell) { return cell.find(':') == 1 || cell.find(':') == 2; }

bool has_word(std::string_view heading, std::initializer_list<std::string_view> wanted) {
    const auto found = words_of_heading(heading);
    return std::ranges::find_first_of(found, wanted) != found.end();
}

struct Sheet {
    CsvRow header;      // It may have no cells.
    std::string units;  // Whatever the other rows above the data say, the nearest first.
    std::vector<CsvRow> rows;
    CsvRow sample;                 // The first with a value.
    std::vector<CsvRow> titles{};  // All rows above the data.

    [[nodiscard]] Columns columns_where(auto&& wanted) const {
        Columns found;
        for (std::size_t i = 0; i < std::max(header.cells.size(), sample.cells.size()); ++i) {
            if (wanted(i)) found.push_back(i);
        }
        return found;
    }
};

// Of the rows above the data, the header is the widest. The others are titles, or give units.
std::optional<Sheet> sheet_in(std::vector<CsvRow> rows) {
    const auto sample = std::ranges::find_if(rows, is_data);
    if (sample == rows.end()) return std::nullopt;
    auto first = sample;
    // The first rows may have a bad value, or a bad time.
    const auto is_meant_as_data = [](const CsvRow& row) {
        const bool has_number = std::any_of(row.cells.begin() + 1, row.cells.end(), looks_like_number);
        return looks_like_time(row[0]) || (has_number && row[0].find_first_of("0123456789") == 0);
    };
    while (first != rows.begin() && is_meant_as_data(*std::prev(first))) --first;
    if (first - rows.begin() > std::ptrdiff_t{most_title_rows}) return std::nullopt;
    Sheet sheet{{}, {}, {first, rows.end()}, *sample, {rows.begin(), first}};
    const auto width = [](const CsvRow& row) {
        return std::ranges::count_if(row.cells, [](const std::string& cell) { return !cell.empty(); });
    };
    for (const CsvRow& row : std::span{rows.begin(), first}) {
        if (width(row) >= std::max<std::ptrdiff_t>(width(sheet.header), 2) && !has_time(row)) {
            sheet.units.insert(0, fmt::format(" {}", fmt::join(std::exchange(sheet.header, row).cells, " ")));
        } else {
            sheet.units.insert(0, fmt::format(" {}", fmt::join(row.cells, " ")));
        }
    }
    return sheet;
}

struct Layout {
    std::size_t from = 0;
    Column clock;  // Beside a date alone.
    Column to;
    Column actual;
    Column forecast;
    Column region;
    Column time_zone;
};

// The best first.
enum class ZoneClue : std::uint8_t { in_cells, in_heading, none, local };

ZoneClue zone_clue(const Sheet& sheet, std::size_t column) {
    if (has_own_zone(sheet.sample[column])) return ZoneClue::in_cells;
    if (zone_stated_in(sheet.header[column]).value_or(std::nullopt)) return ZoneClue::in_heading;
    return names_local_time(sheet.header[column]) ? ZoneClue::local : ZoneClue::none;
}

// The time of day beside a date alone. Bare hours serve if they count from 0, since 1 to 24 could be the slots' ends.
Column clock_beside(const Sheet& sheet, std::size_t date) {
    if (sheet.sample[date].find(':') != std::string_view::npos) return std::nullopt;
    const std::size_t next = date + 1;
    const auto is_midnight = [&](const CsvRow& row) { return parse_integer<int>(row[next]) == 0; };
    const bool has_hours = has_word(sheet.header[next], {"hour"}) && std::ranges::any_of(sheet.rows, is_midnight);
    return has_hours || is_time_of_day(sheet.sample[next]) ? Column{next} : std::nullopt;
}

Layout times_in(const Sheet& sheet) {
    const CsvRow& header = sheet.header;
    const auto rank = [&](std::size_t i) {
        const bool is_number = looks_like_number(sheet.sample[i]);
        const bool is_about_the_data =
            has_word(header[i], {"updated", "created", "issued", "published", "generated", "fetched", "retrieved"});
        const bool is_chance = is_number && !has_word(header[i], {"unix", "epoch", "timestamp", "utc"});
        const bool is_date_alone = !is_number && !mentions(sheet.sample[i], ":") && !clock_beside(sheet, i);
        return std::tuple{names_an_end(header[i]), is_about_the_data,           is_chance, is_date_alone,
                          zone_clue(sheet, i),     !mentions(header[i], "utc"), is_number};
    };
    Columns times = sheet.columns_where([&](std::size_t i) { return looks_like_time(sheet.sample[i]); });
    std::ranges::stable_sort(times, {}, rank);
    Layout layout;
    layout.from = times.front();
    layout.clock = clock_beside(sheet, layout.from);
    // An end without a zone of its own must be on the same clocks as the start.
    const ZoneClue start_clue = zone_clue(sheet, layout.from);
    for (const std::size_t i : times) {
        if (i == layout.from || layout.to || !names_an_end(header[i])) continue;
        const ZoneClue clue = zone_clue(sheet, i);
        const bool is_alike = clue == start_clue && mentions(header[i], "utc") == mentions(header[layout.from], "utc");
        const bool follows_start = clue == ZoneClue::none && start_clue != ZoneClue::in_cells && i == layout.from + 1;
        if (clue == ZoneClue::in_cells || is_alike || follows_start) layout.to = i;
    }
    const Columns zones = sheet.columns_where([&](std::size_t i) {
        if (is_database_name(sheet.sample[i])) return true;
        return names_zone_column(header[i]) && !looks_like_time(sheet.sample[i]) && i != layout.clock;
    });
    // An offset tells the two hours in autumn apart, and a name does not.
    for (const std::size_t i : zones) {
        if (!layout.time_zone || mentions(header[i], "offset")) layout.time_zone = i;
    }
    return layout;
}

// Titles and comments such as "Time zone: CET" or "All times are in UTC+1", and a row of units under the header.
std::string zone_title_of(const Sheet& sheet, const Layout& layout, std::string_view text) {
    std::string found;
    int number = 0;
    for (const std::string_view line : split(text, '\n')) {
        if (++number >= sheet.rows.front().line && !line.starts_with('#')) continue;
        const bool is_about_zone = has_word(line, {"times", "timestamps", "timezone", "tz", "zeitzone"}) ||
                                   mentions(line, "time zone") || mentions(line, "time_zone") ||
                                   (has_word(line, {"time"}) && names_local_time(line));
        if (number != sheet.header.line && is_about_zone) (found += ' ') += line;
    }
    for (const CsvRow& row : sheet.titles) {
        if (!sheet.header.cells.empty() && row.line > sheet.header.line) (found += ' ') += row[layout.from];
    }
    return found;
}

// Only those that pass, unless none does.
void prefer(Columns& columns, auto&& wanted) {
    if (std::ranges::any_of(columns, wanted)) std::erase_if(columns, std::not_fn(wanted));
}

Result<> find_values(const Sheet& sheet, const SeriesChoice& choice, Layout& layout) {
    const CsvRow& header = sheet.header;
    Columns values = sheet.columns_where([&](std::size_t i) {
        const auto is_value = [&](const CsvRow& row) { return looks_like_number(row[i]) && !looks_like_time(row[i]); };
        return std::ranges::any_of(sheet.rows, is_value);
    });
    const auto names = [&] {
        std::vector<std::string> all;
        for (const std::size_t i : values)
            all.push_back(header[i].empty() ? fmt::format("column {}", i + 1) : std::string{header[i]});
        return fmt::format("{}", fmt::join(all, ", "));
    };
    const std::string region = lower_case(choice.region);
    const auto is_region = [&](std::string_view cell) { return lower_case(cell) == region; };
    if (!region.empty() && std::ranges::any_of(header.cells, is_region)) {
        values = sheet.columns_where([&](std::size_t i) { return is_region(header[i]); });
    } else if (!region.empty()) {
        const Columns zones = sheet.columns_where([&](std::size_t i) {
            return std::ranges::any_of(sheet.rows, [&](const CsvRow& row) { return is_region(row[i]); });
        });
        if (zones.empty() || looks_like_number(region))
            return fail(fmt::format("no column or row is for the region '{}'. Its numbers are under: {}.",
                                    choice.region, names()));
        layout.region = zones.front();
    }
    prefer(values, [&](std::size_t i) {
        const bool is_calendar = has_word(header[i], {"year", "month", "week", "weekday", "day", "hour", "minute"});
        return names_value(header[i], choice) || (!is_calendar && !names_zone_column(header[i]));
    });
    prefer(values, [&](std::size_t i) { return names_value(header[i], choice); });
    if (const auto& prices = choice.prices; prices && !prices->currency.empty())
        prefer(values, [&](std::size_t i) { return mentions(header[i], lower_case(prices->currency)); });
    prefer(values, [&](std::size_t i) { return mentions(header[i], "direct") == (choice.emissions == "direct"); });
    for (const std::size_t i : values) {
        Column& column = mentions(header[i], "forecast") ? layout.forecast : layout.actual;
        if (!std::exchange(column, i)) continue;
        return fail(fmt::format("several columns could be the {}: {}. {}", value_name(choice), names(),
                                header.cells.empty()
                                    ? fmt::format("Add a header that calls one '{}'.", value_name(choice))
                                    : fmt::format("Name one with {}.", region_setting(choice))));
    }
    return {};
}

Result<Readings> readings_of(const Sheet& sheet, const Layout& layout) {
    Readings readings{{}, std::string{sheet.header[layout.from]}};
    if (layout.clock) (readings.time_heading += ' ') += sheet.header[*layout.clock];
    readings.value_heading = sheet.header[layout.actual.value_or(layout.forecast.value_or(0))];
    for (const std::size_t i :
         sheet.columns_where([&](std::size_t each) { return mentions(sheet.header[each], "unit"); }))
        (readings.value_heading += ' ') += sheet.sample[i];
    readings.value_heading += sheet.units;
    // What follows the last time is a total, or a line of credits.
    const auto last = std::find_if(sheet.rows.rbegin(), sheet.rows.rend(), [&](const CsvRow& row) {
        return has_time(row) || row[layout.from].find_first_of("0123456789") == 0;
    });
    for (const CsvRow& row : std::span{sheet.rows.begin(), last.base()}) {
        if (row.cells == sheet.header.cells) continue;
        const std::string place = fmt::format("line {}", row.line);
        if (!sheet.header.cells.empty() && row.cells.size() > sheet.header.cells.size())
            return fail(place + ": it has more cells than the header. If its numbers have decimal commas, quote them.");
        const auto cell = [&](Column column) { return column ? std::string{row[*column]} : std::string{}; };
        std::string from = cell(layout.from);
        if (layout.clock) from += " " + cell(layout.clock) + (mentions(cell(layout.clock), ":") ? "" : ":00");
        readings.rows.push_back(
            {place, from, cell(layout.to), cell(layout.actual), cell(layout.forecast), cell(layout.time_zone)});
    }
    return readings;
}

}  // namespace

Result<Readings> readings_in_csv(std::string_view text, const SeriesChoice& choice) {
    if (const auto checked = check_lines(text); !checked) return fail(checked.error());
    std::optional<Sheet> sheet;
    for (const char delimiter : {';', '\t', ',', '|', ' '}) {
        if (!sheet) sheet = sheet_in(csv_rows(text, delimiter));
    }
    if (!sheet) return fail("no row has both a time and a number. A row should read like: 2026-01-31T14:00Z,230");
    Layout layout = times_in(*sheet);
    if (const auto found = find_values(*sheet, choice, layout); !found) return fail(found.error());
    const std::string zone_title = zone_title_of(*sheet, layout, text);
    if (layout.region) {
        std::erase_if(sheet->rows,
                      [&](const CsvRow& row) { return lower_case(row[*layout.region]) != lower_case(choice.region); });
    }
    auto readings = readings_of(*sheet, layout);
    if (readings) readings->zone_title = zone_title;
    return readings;
}

}  // namespace sjoule::grid
