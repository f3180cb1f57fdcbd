#pragma once

#include "core/model/result.hpp"
#include "core/model/series.hpp"

namespace sjoule {

// The numbers are stored. No release wrote format 1.
enum class BlockFormat : std::uint8_t {
    range_coded = 2,  // The smallest. No series can be read without those before it.
    split = 3,        // The series that the policy reads come first, in a faster code. The others are range coded.
};

constexpr bool is_block_format(std::int64_t number) {
    return number == static_cast<std::int64_t>(BlockFormat::range_coded) ||
           number == static_cast<std::int64_t>(BlockFormat::split);
}

using IsWanted = bool (*)(Metric);

constexpr bool is_any_metric(Metric) { return true; }

// What a reader needs of a part's series. It may get points from outside the period too.
struct SeriesScope {
    WallTime since{};
    WallTime until = WallTime::max();
    IsWanted is_wanted = is_any_metric;
};

// One job's series on one node for an hour or a few. Nothing is rounded.
struct PackedBlock {
    BlockFormat format = BlockFormat::range_coded;
    std::string bytes;
};

// In the format that suits those series.
PackedBlock pack_block(const std::vector<Series>& all);

// The wanted series, in the order in which they were packed. It may decode only a part of a split block, and so only
// the block's checksum shows all damage.
Result<std::vector<Series>> unpack_series(BlockFormat format, std::string_view block,
                                          IsWanted is_wanted = is_any_metric);

// These two are for the format `range_coded`. The second gives the first `most` series, of known metrics or not.
std::string pack_series(const std::vector<Series>& all);
Result<std::vector<Series>> unpack_range_coded(std::string_view block, std::size_t most);

}  // namespace sjoule
