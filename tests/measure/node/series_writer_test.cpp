#include "measure/node/series_writer.hpp"

#include <gtest/gtest.h>

#include "support/examples.hpp"

namespace sjoule::test {
namespace {

class WrittenSeries : public testing::Test {
protected:
    void write_row(std::chrono::seconds end, std::optional<std::int64_t> level) {
        ASSERT_TRUE(writer.begin_row(noon + end));
        writer.add_level(Metric::memory_bytes, "", level);
    }

    static std::vector<Series> memory(std::chrono::seconds start, const std::vector<Point>& points) {
        return {{Metric::memory_bytes, "", noon + start, points}};
    }

    SeriesWriter writer{noon};
};

TEST_F(WrittenSeries, RowsThatLeaveASeriesOutAreOneGapAndUnknownsEachTheirOwn) {
    writer.begin_row(noon + 1s);
    write_row(2s, 0);
    writer.begin_row(noon + 3s);
    writer.begin_row(noon + 4s);
    write_row(5s, std::nullopt);
    write_row(6s, std::nullopt);
    write_row(7s, -1);
    writer.begin_row(noon + 8s);
    EXPECT_EQ(writer.unsent(),
              memory(1s, {{noon + 2s, 0}, {noon + 4s, {}}, {noon + 5s, {}}, {noon + 6s, {}}, {noon + 7s, -1}}));
}

TEST_F(WrittenSeries, ARowKeepsItsFirstValue) {
    write_row(1s, 5);
    EXPECT_FALSE(writer.begin_row(noon + 1s));
    writer.add_level(Metric::memory_bytes, "", 6);
    EXPECT_EQ(writer.unsent(), memory(0s, {{noon + 1s, 5}}));
}

TEST_F(WrittenSeries, PointsGoOnFromTheLastThatWasSent) {
    write_row(1s, 5);
    write_row(2s, 6);
    writer.mark_sent();
    EXPECT_TRUE(writer.unsent().empty());
    write_row(3s, 7);
    EXPECT_EQ(writer.unsent(), memory(2s, {{noon + 3s, 7}}));
}

TEST_F(WrittenSeries, AResumedTotalGrowsFromWhatWasSaved) {
    writer.resume(noon + 10s, {{{Metric::read_bytes, ""}, 100}});
    writer.begin_row(noon + 11s);
    writer.add_total(Metric::read_bytes, "", 130);
    EXPECT_EQ(writer.unsent(), (std::vector<Series>{{Metric::read_bytes, "", noon + 10s, {{noon + 11s, 30}}}}));
}

}  // namespace
}  // namespace sjoule::test
