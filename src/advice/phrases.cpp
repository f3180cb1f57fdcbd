#include "advice/phrases.hpp"

#include <fmt/core.h>

#include <cmath>

#include "model/quantities.hpp"

namespace sjoule::rules {

std::string grouped(std::int64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

std::string counted(std::int64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", grouped(count), thing, count == 1 ? "" : "s");
}

std::string amount(double value) {
    if (value >= 9.95) return grouped(std::llround(value));
    return value < 0.01 ? "under 0.01" : fmt::format("{:.2g}", value);
}

std::string unit_hours(double unit_seconds, std::string_view unit) {
    const std::string hours = amount(unit_seconds / seconds_per_hour);
    return fmt::format("{} {}-hour{}", hours, unit, hours == "1" ? "" : "s");
}

std::string percent(double ratio) {
    return ratio > 0 && ratio < 0.01 ? "under 1%" : fmt::format("{:.0f}%", ratio * 100);
}

std::string rough_duration(double seconds) {
    if (seconds < 1) return "under 1 s";
    if (seconds < 120) return amount(seconds) + " s";
    if (seconds < 2 * seconds_per_hour && seconds != seconds_per_hour) return amount(seconds / 60) + " min";
    return amount(seconds / seconds_per_hour) + " h";
}

std::string energy_amount(double joules) { return energy_unit(joules)(std::round(joules)); }

void add_sentence(std::string& text, std::string_view sentence) {
    if (!text.empty() && !sentence.empty()) text += ' ';
    text += sentence;
}

}  // namespace sjoule::rules
