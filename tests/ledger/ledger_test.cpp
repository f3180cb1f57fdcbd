#include <gtest/gtest.h>

#include "ledger/odometer.hpp"
#include "ledger/steady_node.hpp"

namespace sjoule::test {
namespace {

std::int64_t total(const EnergyShare& share) { return whole_joules(share.total().value()); }
bool has(const EnergyShare& share, Quality quality) { return share.by_quality.at(index_of(quality)).has_value(); }

std::optional<Microjoules> counted(std::int64_t before, std::int64_t after, std::optional<Microjoules> range) {
    MeterInfo info;
    info.wraps_at = range;
    return energy_between({at(0s), joules(before), {}, {}}, {at(10s), joules(after), {}, {}}, info);
}

TEST(Odometer, CountsEnergyOnBothSidesOfAWrap) { EXPECT_EQ(counted(900, 150, joules(1000)), joules(250)); }
TEST(Odometer, AFallWithNoKnownRangeIsAGap) { EXPECT_FALSE(counted(900, 150, std::nullopt)); }
TEST(Odometer, AResetIsNotTakenForAHugeWrap) { EXPECT_FALSE(counted(5000, 10, joules(262'143))); }
TEST(Odometer, AValueBeyondTheRangeIsAGap) { EXPECT_FALSE(counted(900, 1100, joules(1000))); }

TEST(Odometer, IntegratesPowerAndTakesZeroWattsForNoMeter) {
    EXPECT_EQ(energy_between({at(0s), {}, 100.0, {}}, {at(10s), {}, 200.0, {}}, {}), joules(1500));
    EXPECT_FALSE(energy_between({at(0s), {}, 0.0, {}}, {at(10s), {}, 0.0, {}}, {}));
}

TEST(Track, DoesNotTrustASpanInWhichTwoWrapsCouldHide) {
    Track track;
    track.add(at(0s), 0);
    track.add(at(31s), 500);
    track.add(at(41s), 100);
    EXPECT_EQ(track.between(at(0s), at(41s)).value, 100);
    EXPECT_EQ(track.between(at(0s), at(41s)).known, 10s);
}

TEST(Ledger, ABusyJobPaysForItsWorkAndASleepingOneForItsCores) {
    SteadyNode node{{meter(Part::cpu, 200)}, {64}};
    const JobAccount& busy = node.job({8}, 8);
    const JobAccount& asleep = node.job({56}, 0);
    const NodeBalance balance = node.run(1s, {400});
    EXPECT_EQ(total(busy.energy), 225);
    EXPECT_EQ(busy.energy.held, joules(25));
    EXPECT_EQ(total(asleep.energy), 175);
    EXPECT_EQ(busy.energy.meter, joules(400));
    EXPECT_TRUE(has(busy.energy, Quality::apportioned));
    EXPECT_EQ(balance.jobs, joules(400));
}

TEST(Ledger, FreeCoresAreIdleAndWorkOutsideJobsIsSystem) {
    SteadyNode node{{meter(Part::cpu, 100)}, {4}};
    const JobAccount& job = node.job({1}, 1);
    const NodeBalance balance = node.run(1s, {220}, 2);
    EXPECT_EQ(total(job.energy), 25 + 40);
    EXPECT_EQ(balance.idle, joules(75));
    EXPECT_EQ(balance.system, joules(80));
}

TEST(Ledger, AJobThatHoldsTheWholeNodeGetsTheWholeMeter) {
    SteadyNode node{{meter(Part::rest, 80), meter(Part::cpu, 50, 0, 0), meter(Part::gpu, 50, {}, 0)}, {4}};
    const JobAccount& job = node.job({4}, 1, {{2, 1}});
    node.run(1s, {600, 150, 300}, 2);
    EXPECT_EQ(total(job.energy), 600);
    EXPECT_EQ(job.energy.by_part.at(index_of(Part::rest)), joules(150));
    EXPECT_EQ(job.energy.by_quality.at(index_of(Quality::measured)), joules(600));
}

TEST(Ledger, EachPackageIsSharedByThoseOnItsSocket) {
    SteadyNode node{{meter(Part::cpu, 40, 0), meter(Part::cpu, 40, 1)}, {4, 4}};
    const JobAccount& first = node.job({2, 0}, 2);
    const JobAccount& second = node.job({0, 4}, 1);
    EXPECT_EQ(node.run(1s, {140, 60}).idle, joules(20));
    EXPECT_EQ(total(first.energy), 120);
    EXPECT_EQ(total(second.energy), 60);
}

TEST(Ledger, AGpuGoesToItsHolderAndAFreeOneToIdle) {
    SteadyNode node{{meter(Part::cpu, 0), meter(Part::gpu, 50), meter(Part::gpu, 50)}, {2}};
    const JobAccount& job = node.job({1}, 0, {{2, 1}});
    EXPECT_EQ(node.run(1s, {0, 70, 300}).idle, joules(70));
    EXPECT_EQ(job.energy.by_part.at(index_of(Part::gpu)), joules(300));
    EXPECT_EQ(job.energy.held, joules(50));
}

TEST(Ledger, AGpuJobPaysForItsFans) {
    SteadyNode node{{meter(Part::rest, 100), meter(Part::cpu, 50, 0, 0), meter(Part::gpu, 50, {}, 0)}, {2}};
    const JobAccount& on_gpu = node.job({1}, 0, {{2, 1}});
    const JobAccount& on_cpu = node.job({1}, 1);
    node.run(1s, {150 + 350 + 180, 150, 350});
    EXPECT_EQ(on_gpu.energy.by_part.at(index_of(Part::rest)), joules(50 + 60));
    EXPECT_EQ(on_cpu.energy.by_part.at(index_of(Part::rest)), joules(50 + 20));
}

TEST(Ledger, TheBaselineIsCappedAtWhatWasDrawn) {
    SteadyNode node{{meter(Part::cpu, 100)}, {2}};
    const JobAccount& job = node.job({1}, 1);
    node.run(1s, {60});
    EXPECT_EQ(total(job.energy), 30);
}

TEST(Ledger, OversubscribedCoresAreScaledDown) {
    SteadyNode node{{meter(Part::cpu, 90)}, {2}};
    const JobAccount& large = node.job({2}, 0);
    node.job({1}, 0);
    EXPECT_EQ(node.run(1s, {90}).idle, joules(0));
    EXPECT_EQ(total(large.energy), 60);
}

TEST(Ledger, CutsAReadingAtAJobsEdges) {
    SteadyNode node{{meter(Part::cpu, 100)}, {1}};
    JobAccount& job = node.job({1}, 0);
    job.tenure = {at(2500ms), at(4500ms)};
    EXPECT_EQ(node.run(10s, {100}).idle, joules(800));
    EXPECT_EQ(total(job.energy), 200);
    EXPECT_EQ(job.energy.covered, 2s);
}

TEST(Ledger, AFailedMeterIsAGapAndNotAZero) {
    SteadyNode node{{meter(Part::cpu, 10), meter(Part::gpu, 10)}, {1}};
    const JobAccount& job = node.job({1}, 0, {{1, 1}});
    node.run(1s, {50, -1});
    EXPECT_FALSE(job.energy.by_part.at(index_of(Part::gpu)));
    EXPECT_EQ(total(job.energy), 50);
    EXPECT_EQ(job.energy.covered, 0s);
    node.run(1s, {50, 200});
    node.run(1s, {50, 200});
    EXPECT_EQ(job.energy.by_part.at(index_of(Part::gpu)), joules(200));
    EXPECT_EQ(job.energy.covered, 1s);
}

TEST(Ledger, AJobWhoseCoresAreUnknownIsNotCoveredByItsGpuAlone) {
    SteadyNode node{{meter(Part::cpu, 10), meter(Part::gpu, 10)}, {1}};
    const JobAccount& job = node.job({}, 0, {{1, 1}});
    node.run(1s, {10, 200});
    EXPECT_EQ(total(job.energy), 200);
    EXPECT_EQ(job.energy.covered, 0s);
}

TEST(Ledger, AModelIsEstimatedAndNeverAMeter) {
    MeterInfo model = meter(Part::cpu, 10);
    model.modelled = true;
    SteadyNode node{{model}, {1}};
    const JobAccount& job = node.job({1}, 1);
    EXPECT_EQ(node.run(1s, {30}).estimated, joules(30));
    EXPECT_EQ(job.energy.by_quality.at(index_of(Quality::estimated)), joules(30));
    EXPECT_FALSE(job.energy.meter);
}

TEST(Ledger, ALaggingNodeMeterIsMadeUpLater) {
    SteadyNode node{{meter(Part::rest, 0), meter(Part::gpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 0, {{1, 1}});
    node.run(1s, {100, 400});
    EXPECT_EQ(job.energy.by_part.at(index_of(Part::rest)), joules(0));
    node.run(1s, {900, 400});
    EXPECT_EQ(total(job.energy), 1000);
}

TEST(Ledger, ANodeMeterThatStaysBelowItsPartsIsNotBelieved) {
    SteadyNode node{{meter(Part::rest, 0), meter(Part::gpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 0, {{1, 1}});
    for (int i = 0; i < 10; ++i) node.run(10s, {100, 400});
    EXPECT_EQ(total(job.energy), 40'000);
    EXPECT_EQ(job.energy.covered, 60s);
}

TEST(Ledger, ACommandThatReservesNothingTakesOnlyItsShare) {
    SteadyNode node{{meter(Part::cpu, 80)}, {8}};
    JobAccount& command = node.job({}, 2);
    command.holding.reserved = false;
    node.run(1s, {200}, 4);
    EXPECT_EQ(total(command.energy), 20 + 40);
    EXPECT_FALSE(has(command.energy, Quality::measured));
}

TEST(Ledger, StepsShareTheirJobsEnergyWithoutCountingItTwice) {
    SteadyNode node{{meter(Part::cpu, 40)}, {4}};
    JobAccount& job = node.job({4}, 0);
    const StepAccount& small = node.step(job, "0", 1, 1);
    const StepAccount& large = node.step(job, "1", 3, 2);
    const StepAccount& batch = node.step(job, "batch", 4, 1);
    node.run(1s, {240});
    EXPECT_EQ(total(small.energy), 10 + 50);
    EXPECT_EQ(total(large.energy), 30 + 100);
    EXPECT_EQ(total(batch.energy), 50);
}

}  // namespace
}  // namespace sjoule::test
