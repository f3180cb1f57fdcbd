#include <gtest/gtest.h>

#include <limits>

#include "measure/node/series_writer.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

Series through_packing(const Series& series) {
    PackedSeries packed{series.metric, series.device, series.start};
    for (const Point& point : series.points) packed.add(point);
    return packed.unpacked();
}

TEST(PackedSeries, ValuesOfEveryWidthAndSignComeBack) {
    using Limits = std::numeric_limits<std::int64_t>;
    Series series{Metric::gpu_joules, "gpu0", noon, {{noon + 1s, Limits::min()}, {noon + 2s, Limits::max()}}};
    for (unsigned bit = 0; bit < 63; ++bit) {
        const auto power = static_cast<std::int64_t>(std::uint64_t{1} << bit);
        for (const std::int64_t value : {power - 1, power, -power}) series.points.push_back({series.end() + 1s, value});
    }
    EXPECT_EQ(through_packing(series), series);
}

TEST(PackedSeries, SpansFromAMillisecondToYearsComeBackAndAGapIsNoZero) {
    Series series{Metric::memory_bytes, "", noon, {}};
    for (auto span = 1ms; span < std::chrono::years{10}; span *= 2) {
        series.points.push_back({series.end() + span, 0});
        series.points.push_back({series.end() + span, std::nullopt});
        series.points.push_back({series.end() + (2 * span - 1ms), 1});
    }
    EXPECT_EQ(through_packing(series), series);
}

TEST(PackedSeries, PointsThatAreNotLaterArePassedOver) {
    const Series offered{Metric::read_bytes, "", noon, {{noon, 1}, {noon + 2s, 2}, {noon + 2s, 3}, {noon + 1s, 4}}};
    EXPECT_EQ(through_packing(offered), (Series{Metric::read_bytes, "", noon, {{noon + 2s, 2}}}));
}

}  // namespace
}  // namespace sjoule::test
