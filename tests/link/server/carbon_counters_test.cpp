#include "link/server/carbon_counters.hpp"

#include "support/examples.hpp"

namespace sjoule::test {
namespace {

class CarbonCounting : public testing::Test {
protected:
    CarbonCounting() { site.pue = 1.5; }

    // In the quarter hour from then, chem's job uses 1 kWh, and the node is idle for 0.5 kWh.
    void use_energy(WallTime from) {
        NodeUsage usage = part("n1");
        usage.until = from + 15min;
        LedgerSpan span{from, from + 15min, {}};
        span.balance.jobs = joules(3'600'000);
        span.balance.idle = joules(1'800'000);
        span.balance.meter = joules(5'400'000);
        counters.add({"n1", 1, 1, {{usage, {}, {{from, span.balance.jobs}}}}, {span}, {}});
    }

    CarbonCounters::Totals read_at(WallTime now) {
        return counters.read([&](WallTime, WallTime) { return IntensitySeries{slots}; }, site, now);
    }

    SiteSettings site;
    IntensitySlots slots;
    CarbonCounters counters;
};

TEST_F(CarbonCounting, EnergyIsLeftOutUntilItsIntensityIsKnown) {
    use_energy(noon);
    use_energy(noon + 15min);
    EXPECT_TRUE(read_at(noon + 1h).by_account.empty());
    EXPECT_TRUE(read_at(noon + 1h).by_use.empty());
    slots = {{noon, noon + 15min, 200}};
    EXPECT_DOUBLE_EQ(read_at(noon + 1h).by_account.at("chem"), 300);
    slots.push_back({noon + 15min, noon + 1h, 100});
    EXPECT_DOUBLE_EQ(read_at(noon + 1h).by_account.at("chem"), 450);
    EXPECT_EQ(read_at(noon + 1h).by_use, (CarbonCounters::GramsByName{{"jobs", 450}, {"idle", 225}, {"system", 0}}));
}

TEST_F(CarbonCounting, ACounterWaitsForTheTruthAfterAForecastWasTooHigh) {
    slots = {{noon, noon + 1h, 300, true}};
    use_energy(noon);
    EXPECT_DOUBLE_EQ(read_at(noon + 15min).by_account.at("chem"), 450);
    slots = {{noon, noon + 1h, 200}};
    EXPECT_DOUBLE_EQ(read_at(noon + 20min).by_account.at("chem"), 450);
    use_energy(noon + 15min);
    EXPECT_DOUBLE_EQ(read_at(noon + 30min).by_account.at("chem"), 600);
}

TEST_F(CarbonCounting, AWeekIsCountedOnceAndSoIsALateBacklog) {
    slots = {{noon, noon + 240h, 200}};
    constexpr int quarters = 7 * 96;
    for (int quarter = 0; quarter < quarters; ++quarter) {
        use_energy(noon + quarter * 15min);
        read_at(noon + (quarter + 1) * 15min);
    }
    use_energy(noon);
    for (int again = 0; again < 2; ++again)
        EXPECT_DOUBLE_EQ(read_at(noon + quarters * 15min).by_account.at("chem"), 300 * (quarters + 1));
}

}  // namespace
}  // namespace sjoule::test
