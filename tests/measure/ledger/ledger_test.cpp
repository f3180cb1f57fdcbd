#include <gtest/gtest.h>

#include "measure/ledger/steady_node.hpp"

namespace sjoule::test {
namespace {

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
    EXPECT_EQ(job.outside_cpu_time, 2s);
}

TEST(Ledger, AJobThatHoldsTheWholeNodeGetsTheWholeMeter) {
    SteadyNode node{{meter(Part::rest, 180), meter(Part::cpu, 50, 0, 0), meter(Part::gpu, 50, {}, 0)}, {4}};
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
    SteadyNode node{{meter(Part::rest, 200), meter(Part::cpu, 50, 0, 0), meter(Part::gpu, 50, {}, 0)}, {2}};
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
    job.lifetime = {at(2500ms), at(4500ms)};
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

TEST(Ledger, StepsThatRunSideBySidePayForTheirOwnGpus) {
    SteadyNode node{{meter(Part::gpu, 50), meter(Part::gpu, 50), meter(Part::gpu, 50)}, {2}};
    JobAccount& job = node.job({2}, 0, {{0, 1}, {1, 1}, {2, 1}});
    StepAccount& training = node.step(job, "0", 1, 0);
    StepAccount& waiting = node.step(job, "1", 1, 0);
    const StepAccount& batch = node.step(job, "batch", 2, 0);
    training.gpu_meters = {0};
    waiting.gpu_meters = {1};
    node.run(1s, {400, 60, 50});
    EXPECT_EQ(total(training.energy), 400);
    EXPECT_EQ(total(waiting.energy), 60);
    EXPECT_EQ(total(batch.energy), 50);
}

TEST(Ledger, SlicesShareBySizeAndAFreeOneDoesNoWork) {
    SteadyNode node{{meter(Part::gpu, 70)}, {2}};
    const JobAccount& small = node.job({1}, 0, {{0, 1.0 / 7}});
    const JobAccount& large = node.job({1}, 0, {{0, 3.0 / 7}});
    EXPECT_EQ(node.run(1s, {270}).idle, joules(30));
    EXPECT_EQ(total(small.energy), 10 + 50);
    EXPECT_EQ(total(large.energy), 30 + 150);
    EXPECT_FALSE(has(large.energy, Quality::measured));
}

TEST(Ledger, ASuspendedJobGivesUpItsCoresButNotItsGpu) {
    SteadyNode node{{meter(Part::cpu, 100), meter(Part::gpu, 50)}, {4}};
    JobAccount& preempted = node.job({4}, 0, {{1, 1}});
    JobAccount& bare = node.job({4}, 0);
    const JobAccount& urgent = node.job({4}, 4);
    preempted.suspensions = bare.suspensions = {{at(0s), {}}};
    node.run(2s, {300, 60});
    EXPECT_EQ(urgent.energy.by_quality.at(index_of(Quality::measured)), joules(600));
    EXPECT_EQ(total(preempted.energy), 120);
    EXPECT_EQ(preempted.suspended, 2s);
    EXPECT_FALSE(bare.energy.total());
    EXPECT_EQ(bare.energy.covered, 2s);
}

// docs/ledger.md works this one through.
TEST(Ledger, TheWorkedExample) {
    SteadyNode node{{meter(Part::rest, 400), meter(Part::cpu, 80, 0, 0), meter(Part::cpu, 80, 1, 0),
                     meter(Part::gpu, 60, {}, 0), meter(Part::gpu, 60, {}, 0)},
                    {32, 32}};
    const JobAccount& a = node.job({16, 0}, 16);
    const JobAccount& b = node.job({16, 8}, 6, {{3, 1}});
    const JobAccount& c = node.job({0, 16}, 0);
    const NodeBalance books = node.run(1s, {904, 185, 95, 360, 60}, 2);
    EXPECT_EQ(a.energy.held, joules(70));
    EXPECT_EQ(total(a.energy), 70 + 96);
    EXPECT_EQ(b.energy.held, joules(165));
    EXPECT_EQ(total(b.energy), 165 + 396);
    EXPECT_EQ(total(c.energy), 70);
    EXPECT_EQ(books.idle, joules(95));
    EXPECT_EQ(books.system, joules(12));
}

}  // namespace
}  // namespace sjoule::test
