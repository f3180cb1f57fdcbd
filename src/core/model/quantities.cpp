#include "core/model/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "core/model/decimal.hpp"

namespace sjoule {
namespace {

Unit largest_that_fits(double amount, std::initializer_list<Unit> units) {
    Unit chosen = *units.begin();
    for (const Unit& unit : units) {
        if (amount >= unit.size * 0.9995) chosen = unit;
    }
    return chosen;
}

}  // namespace

std::string Unit::number(double amount) const {
    const double scaled = amount / size;
    const bool exact = scaled == std::floor(scaled);
    if (exact || scaled >= 99.95) return with_decimals(scaled, 0);
    return with_decimals(scaled, scaled >= 9.995 || size == 1 ? 1 : 2);
}

Unit energy_unit(double joules) {
    return largest_that_fits(joules, {{"J", 1}, {"Wh", 3.6e3}, {"kWh", 3.6e6}, {"MWh", 3.6e9}});
}

Unit mass_unit(double grams) {
    return largest_that_fits(std::abs(grams), {{"mg", 1e-3}, {"g", 1}, {"kg", 1e3}, {"t", 1e6}});
}

Unit power_unit(double watts) { return largest_that_fits(watts, {{"W", 1}, {"kW", 1e3}, {"MW", 1e6}}); }

Unit byte_unit(double bytes) {
    return largest_that_fits(
        bytes, {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50}});
}

std::string with_commas(std::string digits) {
    for (auto end = digits.size(); end > 3 && digits[end - 4] != '-'; end -= 3) digits.insert(end - 3, 1, ',');
    return digits;
}

std::string format_count(std::int64_t count) { return with_commas(std::to_string(count)); }

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::int64_t bytes) {
    const auto amount = static_cast<double>(bytes);
    return byte_unit(amount)(amount);
}

std::string format_duration(double seconds) {
    if (seconds < 0.995) return with_decimals(seconds, 2) + 's';
    if (seconds < 59.95) return with_decimals(seconds, 1) + 's';
    const auto pair = [](long long count, long long in_one, char large, char small) {
        std::string text = std::to_string(count / in_one) + large;
        if (count % in_one != 0) ((text += ' ') += std::to_string(count % in_one)) += small;
        return text;
    };
    if (seconds < 3599.5) return pair(std::llround(seconds), 60, 'm', 's');
    if (seconds < 48 * 3600) return pair(std::llround(seconds / 60), 60, 'h', 'm');
    return pair(std::llround(seconds / 3600), 24, 'd', 'h');
}

std::string format_span(std::chrono::seconds span) {
    const auto seconds = span.count();
    if (seconds % 60 != 0 || seconds == 0) return fmt::format("{}s", seconds);
    return seconds % 3600 == 0 ? fmt::format("{}h", seconds / 3600) : fmt::format("{}m", seconds / 60);
}

std::string format_coverage(double ratio) {
    const double percent = ratio <= 0 || ratio >= 1 ? ratio * 100 : std::clamp(ratio * 100, 1.0, 99.0);
    return fmt::format("{:.0f}%", percent);
}

}  // namespace sjoule
