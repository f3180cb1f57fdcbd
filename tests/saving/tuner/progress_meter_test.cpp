#include "saving/tuner/progress_meter.hpp"

#include <gtest/gtest.h>

namespace sjoule {
namespace {

// The job draws 100 W.
TunerReading reading_with(Duration at, std::size_t level, const std::vector<ProgressMark>& marks) {
    TunerReading reading{at, 100 * to_seconds(at), level, {}, {}, std::ssize(marks)};
    if (marks.empty()) return reading;
    reading.first_mark = marks.front();
    reading.last_mark = marks.back();
    return reading;
}

TEST(ProgressMeter, MeasuresANewLevelOnlyFromMarksAtThatLevel) {
    ProgressMeter meter;
    meter.add(reading_with(60s, 0, {{0s, 0}, {55s, 55}}));
    const auto sample = meter.add(reading_with(120s, 2, {{65s, 64}, {115s, 104}})).sample;
    ASSERT_TRUE(sample);
    EXPECT_EQ(sample->use.level, 2U);
    EXPECT_EQ(sample->marked_seconds, 50);
    EXPECT_EQ(sample->units, 40);
    EXPECT_EQ(sample->use.joules, 6000);
}

TEST(ProgressMeter, DoesNotTakeABurstForSpeed) {
    ProgressMeter meter;
    TunerReading two_bursts = reading_with(60s, 0, {{10s, 1}, {56s, 200}});
    two_bursts.marks = 200;
    EXPECT_FALSE(meter.add(two_bursts).sample);
    const auto sample = meter.add(reading_with(120s, 0, {{109s, 201}, {110s, 300}})).sample;
    ASSERT_TRUE(sample);
    EXPECT_EQ(sample->units, 100);
    EXPECT_EQ(sample->marked_seconds, 54);
}

TEST(ProgressMeter, GivesUpTheTimeOfAReadingThatEndsInSilence) {
    ProgressMeter meter;
    meter.add(reading_with(60s, 0, {{0s, 0}, {60s, 60}}));
    const auto outcome = meter.add(reading_with(120s, 1, {{60s, 60}, {95s, 95}}));
    EXPECT_FALSE(outcome.sample);
    EXPECT_FALSE(meter.is_flowing());
    ASSERT_EQ(outcome.unjudged.size(), 1U);
    EXPECT_EQ(outcome.unjudged[0].seconds, 60);
}

TEST(ProgressMeter, TakesNoSampleAcrossACountThatBeginsAgain) {
    ProgressMeter meter;
    meter.add(reading_with(60s, 0, {{0s, 0}, {60s, 600}}));
    EXPECT_FALSE(meter.add(reading_with(120s, 0, {{60s, 600}, {120s, 10}})).sample);
    const auto sample = meter.add(reading_with(180s, 0, {{120s, 10}, {180s, 610}})).sample;
    ASSERT_TRUE(sample);
    EXPECT_EQ(sample->units, 600);
}

TEST(ProgressMeter, TakesARepeatedCountForNoProgress) {
    ProgressMeter meter;
    meter.add(reading_with(60s, 0, {{0s, 0}, {60s, 60}}));
    EXPECT_FALSE(meter.add(reading_with(120s, 0, {{61s, 60}, {120s, 60}})).sample);
    EXPECT_FALSE(meter.is_flowing());
}

}  // namespace
}  // namespace sjoule
