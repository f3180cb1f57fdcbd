#pragma once

#include <string>
#include <string_view>

#include "core/model/units.hpp"

namespace sjoule {

// "2026-01-31T14:00:00Z"
std::string format_timestamp(WallTime time);

// That form, with or without its seconds, or a date alone. All are UTC.
std::optional<WallTime> parse_timestamp(std::string_view text);

}  // namespace sjoule
