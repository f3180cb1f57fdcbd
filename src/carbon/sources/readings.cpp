#include "carbon/sources/readings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carbon/sources/slot_times.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule::grid {
namespace {

// Without a unit in grams, and spaces or apostrophes between thousands.
std::string bare(std::string_view text) {
    std::string digits{text.substr(0, text.find('g'))};
    std::erase_if(digits, [](char letter) { return letter == ' ' || letter == '\''; });
    // Spreadsheets in the Nordic countries write this sign.
    if (constexpr std::string_view minus = "−"; digits.starts_with(minus)) digits.replace(0, minus.size(), "-");
    return digits;
}

// The mark that can only be this number's decimal point, or 0.
char evident_point(std::string_view number) {
    if (number.starts_with('-')) number.remove_prefix(1);
    const auto last = number.find_last_of(".,");
    if (last == std::string_view::npos) return 0;
    const bool may_part_thousands =
        number.size() - last == 4 && last <= 3 && number.find_first_of(".,") == last && !number.starts_with('0');
    return may_part_thousands ? '\0' : number[last];
}

char decimal_point_in(const std::vector<Reading>& rows) {
    for (const Reading& row : rows) {
        for (const std::string* text : {&row.actual, &row.forecast}) {
            if (const char point = evident_point(bare(*text))) return point;
        }
    }
    return 0;
}

Real number_in(std::string_view text, char usual_point) {
    std::string number = bare(text);
    const char own_point = evident_point(number);
    if ((own_point != 0 ? own_point : usual_point) == ',') {
        std::erase(number, '.');
        std::replace(number.begin(), number.end(), ',', '.');
    }
    std::erase(number, ',');
    return parse_integer<double>(number);
}

std::string letters_of(std::string_view text) {
    std::string spaced = lower_case(text);
    std::replace_if(spaced.begin(), spaced.end(), [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
    return spaced;
}

// In g/kWh, of the first unit that the text names. Empty if it names none.
Result<Real> grams_in_unit(std::string_view heading) {
    const std::string text = letters_of(heading);
    const auto energy = std::min(text.find("kwh"), text.find("mwh"));
    if (energy == std::string::npos) return Real{};
    std::string_view mass = std::string_view{text}.substr(0, energy);
    for (const std::string_view filler : {"per", "equivalent", "eq", "e", "co"}) {
        mass = trim(mass);
        if (mass.ends_with(filler) && (filler != "e" || mass.ends_with(" e"))) mass.remove_suffix(filler.size());
    }
    const auto before = words(mass);
    const std::string_view unit = before.empty() ? "" : before.back();
    const double kwh = text[energy] == 'm' ? 1000 : 1;
    if (unit == "t" || unit == "tonne" || unit == "tonnes") return 1e6 / kwh;
    if (unit == "lb" || unit == "lbs" || unit == "pounds") return 453.59237 / kwh;
    if (unit.ends_with("kg")) return 1000 / kwh;
    if (unit == "g" || unit == "grams" || unit == "gr" || unit == "intensityg") return 1 / kwh;
    if (kwh == 1 && (unit.empty() || names_intensity(unit) || unit == "carbon")) return Real{};
    return fail(
        fmt::format("the unit in {} is not known. Give g, kg, t or lb for each kWh or MWh.", in_quotes(trim(heading))));
}

struct Point {
    const Reading* row = nullptr;
    WallTime from;
    std::optional<WallTime> to;
    Real intensity;
    bool is_forecast = false;
};

Result<Point> point_of(Point point, char decimal_point, double factor, const Readings& readings) {
    const Reading& row = *point.row;
    point.is_forecast = stands_for_nothing(row.actual);
    const std::string& text = point.is_forecast ? row.forecast : row.actual;
    if (stands_for_nothing(text)) return point;
    if (decimal_point == 0 && text.find(',') != std::string::npos) {
        return fail(
            fmt::format("{}: in {}, the comma could be a decimal point or part the thousands. Write it with a "
                        "point, or with no mark.",
                        row.place, in_quotes(text)));
    }
    const double intensity = number_in(text, decimal_point).value_or(std::nan("")) * factor;
    if (readings.prices) {
        if (std::isnan(intensity) || std::abs(intensity) > 1e6)
            return fail(fmt::format("{}: {} is not a price. Mend it, or leave it empty for a gap.", row.place,
                                    in_quotes(text)));
        point.intensity = intensity;
        return point;
    }
    if (std::isnan(intensity) || intensity < 0 || intensity > 5000) {
        if (readings.is_from_service) return point;
        return fail(
            fmt::format("{}: {} is not an intensity from 0 to 5000 g/kWh. Mend it, or leave it empty for a gap.",
                        row.place, in_quotes(text)));
    }
    point.intensity = intensity;
    return point;
}

Result<> put_in_order(std::vector<Point>& points) {
    std::stable_sort(points.begin(), points.end(), [](const Point& a, const Point& b) { return a.from < b.from; });
    const auto clash = std::adjacent_find(points.begin(), points.end(), [](const Point& a, const Point& b) {
        return a.from == b.from ? a.intensity != b.intensity : a.to > b.from;
    });
    if (clash != points.end()) {
        return fail(
            fmt::format("{} and {} both give a value for {}. Keep one region's rows. If the times are local, name "
                        "their zone in the heading, as in: time (Europe/Paris)",
                        clash->row->place, (clash + 1)->row->place, format_timestamp((clash + 1)->from)));
    }
    points.erase(std::ranges::unique(points, {}, &Point::from).begin(), points.end());
    return {};
}

// For a file that names no unit.
Result<> check_usual_unit(const std::vector<Point>& points, const Readings& readings) {
    Real highest;
    for (const Point& point : points) raise_to(highest, point.intensity);
    if (readings.prices) {
        if (highest.value_or(0) <= 2) return {};
        return fail(
            "some of its prices are over 2, so they could be for a MWh or in cents. Put their unit in the heading: "
            "price (EUR/MWh)");
    }
    const auto is_fraction = [](const Point& point) { return point.intensity > 0 && point.intensity < 1; };
    if (!readings.is_from_service && highest < 2 && std::ranges::any_of(points, is_fraction))
        return fail("its values are all under 2, as kg/kWh are. Put their unit in the heading: intensity (kg/kWh)");
    return {};
}

// In a market's file, whose slots are an hour at most, a longer step is rows that are missing. The price before them
// must not grow over them.
void end_market_slots(std::vector<Point>& points) {
    std::vector<std::chrono::milliseconds> steps;
    steps.reserve(points.size());
    for (std::size_t i = 1; i < points.size(); ++i) steps.push_back(points[i].from - points[i - 1].from);
    const auto short_steps = std::ranges::count_if(steps, [](auto step) { return step <= 1h; });
    if (short_steps * 2 <= std::ssize(steps)) return;
    std::chrono::milliseconds length = 1h;
    for (std::size_t i = 0; i < points.size(); ++i) {
        // A market can change the length of its slots, and then the step after this one is the same.
        const bool is_new_length = i + 1 < steps.size() && steps[i] == steps[i + 1] && steps[i] <= 1h;
        if (i < steps.size()) length = is_new_length ? steps[i] : std::min(length, steps[i]);
        if (!points[i].to) points[i].to = points[i].from + length;
    }
}

}  // namespace

bool mentions(std::string_view text, std::string_view lower_case_word) {
    return lower_case(text).find(lower_case_word) != std::string::npos;
}

std::string in_quotes(std::string_view text) { return "'" + std::string{text.substr(0, 40)} + "'"; }

bool stands_for_nothing(std::string_view text) {
    constexpr std::array<std::string_view, 10> words{"", "-", "--", "null", "none", "nan", "na", "n/a", "#n/a", "n/e"};
    return std::find(words.begin(), words.end(), lower_case(text)) != words.end();
}

bool looks_like_number(std::string_view text) { return number_in(text, 0).has_value(); }

bool names_an_end(std::string_view name) {
    const std::string spaced = letters_of(name);
    const auto parts = words(spaced);
    return std::ranges::any_of(parts, [](std::string_view word) {
        return word == "to" || word == "end" || word == "endtime" || word == "ending" || word == "until";
    });
}

bool names_intensity(std::string_view name) {
    constexpr std::array<std::string_view, 8> signs{"intensity", "co2",   "co₂",    "g/kwh",
                                                    "moer",      "value", "actual", "forecast"};
    return std::ranges::any_of(signs, [&](std::string_view sign) { return mentions(name, sign); }) ||
           mentions(" " + letters_of(name) + " ", " ci ");
}

Result<IntensityFile> slots_of(const Readings& readings) {
    if (readings.rows.empty()) return IntensityFile{};
    const char decimal_point = decimal_point_in(readings.rows);
    const auto unit = readings.prices ? price_factor_in(readings.value_heading, readings.prices->currency)
                                      : grams_in_unit(readings.value_heading);
    if (!unit) return fail(unit.error());
    if (names_an_end(readings.time_heading))
        return fail(fmt::format("its only times, under {}, are the slots' ends. Add a column of their starts.",
                                in_quotes(readings.time_heading)));
    const auto times = times_of(readings);
    if (!times) return fail(times.error());
    std::vector<Point> points;
    for (std::size_t i = 0; i < readings.rows.size(); ++i) {
        const auto& [from, to] = times->rows[i];
        if (!from) continue;
        const auto point = point_of({&readings.rows[i], *from, to, {}}, decimal_point, unit->value_or(1), readings);
        if (!point) return fail(point.error());
        points.push_back(*point);
    }
    const auto checked = *unit ? Result<>{} : check_usual_unit(points, readings);
    if (const auto ordered = checked.and_then([&] { return put_in_order(points); }); !ordered)
        return fail(ordered.error());
    if (readings.prices) end_market_slots(points);
    if (points.size() == 1 && !points[0].to && !readings.longest_slot)
        return fail("it has one time, so its slot has no length. Add a second row, or a column 'to'.");

    IntensityFile file{{}, times->is_utc_assumed};
    std::chrono::milliseconds length = readings.longest_slot.value_or(0s);
    for (std::size_t i = 0; i < points.size(); ++i) {
        const Point& point = points[i];
        if (i + 1 < points.size()) length = points[i + 1].from - point.from;
        if (readings.longest_slot) length = std::min<std::chrono::milliseconds>(length, *readings.longest_slot);
        if (point.to) length = *point.to - point.from;
        if (point.intensity)
            file.slots.push_back({point.from, point.from + length, *point.intensity, point.is_forecast});
    }
    return file;
}

}  // namespace sjoule::grid
