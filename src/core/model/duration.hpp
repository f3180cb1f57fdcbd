#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace sjoule {

// "90s", "30m", "8h", "2d", "1h30m", or Slurm's M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
std::optional<std::chrono::seconds> parse_duration(std::string_view text);

}  // namespace sjoule
