#include "site/plan/small_dump.hpp"

namespace sjoule::test {
namespace {

// `make bench-site` does the same with more seeds.
class PlantedWaste : public testing::TestWithParam<std::size_t> {};

TEST_P(PlantedWaste, LiesInEachRangeAndIsNotExceededByThePlan) {
    const MadeUpSite site = made_up_sites().at(GetParam());
    const MadeUpYear year{site, 100 + GetParam()};
    const MadeUpTruth truth = year.truth();
    const PlannedDump dump{dump_of(year), year.intensities()};
    // A quiet site has nodes that no job ever filled.
    const double idle = kwh_in(dump.idle()) * site.idle_factor / truth.idle_kwh;
    EXPECT_LT(idle, 1.005);
    EXPECT_GT(idle, site.load < 0.5 ? 0.9 : 0.99);

    const SavingsPlan plan = dump.plan();
    EXPECT_TRUE(std::ranges::is_sorted(plan.levers, std::greater{}, &Lever::kwh));
    double kwh = 0;
    for (const Lever& lever : plan.levers) {
        const JudgedLever each = judged(lever, truth);
        SCOPED_TRACE(fmt::format("{}, {}: {:.0f} ({:.0f} to {:.0f}) against {:.0f}", site.name, each.id, each.likely,
                                 each.low, each.high, each.truth));
        EXPECT_TRUE(each.holds());
        kwh += lever.kwh.value_or(0);
        // A range need not be narrow where next to nothing can be saved.
        if (truth.kwh.at(lever.id) < 0.01 * truth.all_kwh) continue;
        EXPECT_LT(each.high, 4 * each.truth);
        EXPECT_TRUE(site.load > 0.9 || each.low > each.truth / 10);
    }
    EXPECT_LE(kwh, truth.joint_kwh);
}

INSTANTIATE_TEST_SUITE_P(Sites, PlantedWaste, testing::Values(0, 2, 3, 4));

}  // namespace
}  // namespace sjoule::test
