#include "core/model/duration.hpp"

#include <array>
#include <cstdint>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::string_view unit_letters = "dhms";
constexpr std::array<std::int64_t, 4> unit_seconds{86400, 3600, 60, 1};

std::optional<std::int64_t> parse_with_units(std::string_view text) {
    std::int64_t total = 0;
    for (std::size_t unit = 0; unit < unit_letters.size(); ++unit) {
        const auto letter = text.find(unit_letters[unit]);
        if (letter == std::string_view::npos) continue;
        const auto count = parse_integer<std::uint32_t>(text.substr(0, letter));
        if (!count) return std::nullopt;
        total += *count * unit_seconds.at(unit);
        text.remove_prefix(letter + 1);
    }
    if (!text.empty()) return std::nullopt;
    return total;
}

std::optional<std::int64_t> parse_slurm_form(std::string_view text) {
    const auto dash = text.find('-');
    const bool has_days = dash != std::string_view::npos;
    auto fields = split(has_days ? text.substr(dash + 1) : text, ':');
    if (fields.empty() || fields.size() > 3) return std::nullopt;
    std::size_t unit = fields.size() == 3 ? 1 : 2;
    if (has_days) {
        fields.insert(fields.begin(), text.substr(0, dash));
        unit = 0;
    }
    std::int64_t total = 0;
    for (const auto field : fields) {
        const auto count = parse_integer<std::uint32_t>(field);
        if (!count) return std::nullopt;
        total += *count * unit_seconds.at(unit++);
    }
    return total;
}

}  // namespace

std::optional<std::chrono::seconds> parse_duration(std::string_view text) {
    constexpr std::int64_t a_century = std::int64_t{36525} * 86400;
    text = trim(text);
    const bool has_units = text.find_first_of(unit_letters) != std::string_view::npos;
    const auto seconds = has_units ? parse_with_units(text) : parse_slurm_form(text);
    if (!seconds || *seconds > a_century) return std::nullopt;
    return std::chrono::seconds{*seconds};
}

}  // namespace sjoule
