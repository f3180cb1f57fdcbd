#include <gtest/gtest.h>

#include "measure/ledger/steady_node.hpp"

namespace sjoule::test {
namespace {

// Gives one meter a reading every ten seconds.
class Odometers : public testing::Test {
protected:
    std::optional<Microjoules> read(std::optional<std::int64_t> counter_joules, std::optional<double> watts = {},
                                    const GpuActivity& gpu = {}) {
        Reading reading = watts_at(now += 10s, 0);
        reading.watts = watts;
        if (counter_joules) reading.counter = joules(*counter_joules);
        reading.gpus["GPU-0"] = gpu;
        last = odometer.advance(reading, info);
        return last.energy;
    }

    MeterInfo info;
    Odometer odometer;
    Odometer::Advance last;
    Duration now{};
};

TEST_F(Odometers, CountEnergyOnBothSidesOfAWrap) {
    info.wraps_at = joules(1000);
    read(900);
    EXPECT_EQ(read(150), joules(250));
    EXPECT_EQ(last.fault, "");
}

TEST_F(Odometers, TakeAFallWithNoKnownRangeForAResetAndGoOn) {
    read(900);
    EXPECT_FALSE(read(150));
    EXPECT_EQ(last.fault, "counter started anew");
    EXPECT_EQ(read(450), joules(300));
}

TEST_F(Odometers, DoNotTakeAResetForAWrapThatAPackageCouldNotHaveMade) {
    info.wraps_at = joules(65'532);
    read(43'000);
    read(45'000);
    EXPECT_FALSE(read(10));
}

TEST_F(Odometers, RefuseAValueBeyondTheRangeOrBeyondBelief) {
    info.wraps_at = joules(1'000'000);
    read(900);
    EXPECT_FALSE(read(900'000));
    EXPECT_FALSE(read(1'100'000));
    EXPECT_EQ(last.fault, "counter is outside its range");
}

TEST_F(Odometers, JudgeAtOneSecondAsAtTen) {
    const auto next = [&](std::int64_t total) {
        return odometer.advance(counter_at(now += 1s, joules(total)), info).energy;
    };
    next(0);
    EXPECT_FALSE(next(5000));
    EXPECT_EQ(next(5300), joules(300));
    EXPECT_FALSE(next(5300));
}

TEST_F(Odometers, FallBackToPowerAcrossAReset) {
    read(90'000, 200);
    EXPECT_EQ(read(5, 300), joules(2500));
    EXPECT_EQ(last.fault, "counter started anew");
}

TEST_F(Odometers, IntegratePowerAndTakeZeroWattsForNoMeter) {
    read({}, 100);
    EXPECT_EQ(read({}, 200), joules(1500));
    EXPECT_FALSE(read({}, 0));
    EXPECT_FALSE(read({}, 200));
    EXPECT_FALSE(read({}, 65'535));
    EXPECT_FALSE(read({}, NAN));
}

TEST_F(Odometers, DoNotTakeACounterThatStandsStillForZeroWattsNorItsLeapForWork) {
    read(100);
    EXPECT_FALSE(read(100));
    EXPECT_EQ(last.fault, "counter stands still");
    EXPECT_FALSE(read(2100));
    EXPECT_EQ(read(3100), joules(1000));
}

TEST_F(Odometers, BelieveASteadyPowerUntilItIgnoresTheLoad) {
    const auto busy = [](double share) { return GpuActivity{{}, {}, {}, {}, {}, share}; };
    read({}, 55, busy(0));
    for (int i = 0; i < 100; ++i) ASSERT_EQ(read({}, 55, busy(i % 3 == 2 ? 1 : 0)), joules(550));
    for (int i = 0; i < 3; ++i) read({}, 55, busy(1));
    EXPECT_FALSE(read({}, 55, busy(0)));
    EXPECT_EQ(last.fault, "reading is frozen, though the load changed");
    EXPECT_EQ(read({}, 57, busy(0)), joules(560));
}

TEST_F(Odometers, DoNotExpectThePowerOfAMomentToFollowTheMeanUtilization) {
    const auto idle_after = [](double mean) { return GpuActivity{mean, {}, {}, {}, {}, 0.0}; };
    read({}, 55, idle_after(0));
    for (int i = 0; i < 10; ++i) ASSERT_EQ(read({}, 55, idle_after(i < 2 ? 0 : 0.8)), joules(550));
}

}  // namespace
}  // namespace sjoule::test
