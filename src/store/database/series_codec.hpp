#pragma once

#include "core/model/result.hpp"
#include "core/model/series.hpp"

namespace sjoule {

// The number is stored. No release wrote format 1.
enum class BlockFormat : std::uint8_t { range_coded = 2 };

// One job's series on one node for an hour or a few, range coded. Nothing is rounded.
std::string pack_series(const std::vector<Series>& all);
Result<std::vector<Series>> unpack_series(BlockFormat format, std::string_view block);

}  // namespace sjoule
