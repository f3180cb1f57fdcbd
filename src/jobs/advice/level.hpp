#pragma once

#include <array>
#include <cstdint>

#include "jobs/advice/rule.hpp"

namespace sjoule::rules {

// The three of CSC's guidance for workflows.
enum class Level : std::uint8_t { fine, attention, harmful };

constexpr std::array<std::string_view, 3> level_names{"fine", "attention", "harmful"};
constexpr const auto& names_of(Level) { return level_names; }

// For a rule that has the thresholds `attention` and `harmful`.
inline Level grade(std::int64_t count, const SiteRule& rule) {
    if (count > 0 && static_cast<double>(count) >= rule["harmful"]) return Level::harmful;
    return count > 0 && static_cast<double>(count) >= rule["attention"] ? Level::attention : Level::fine;
}

}  // namespace sjoule::rules
