#include <gtest/gtest.h>

#include "measure/ledger/steady_node.hpp"

namespace sjoule::test {
namespace {

constexpr double fails = -1;

MeterInfo stand_in() {
    MeterInfo info = meter(Part::rest, 0);
    info.stands_in_for = 0;
    return info;
}

MeterInfo cpu_model(double idle_watts) {
    MeterInfo info = meter(Part::cpu, idle_watts, {}, 0);
    info.modelled = true;
    return info;
}

TEST(MeterTree, ALaggingNodeMeterIsMadeUpLater) {
    SteadyNode node{{meter(Part::rest, 0), meter(Part::gpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 0, {{1, 1}});
    node.run(1s, {100, 400});
    EXPECT_EQ(job.energy.by_part.at(index_of(Part::rest)), joules(0));
    node.run(1s, {900, 400});
    EXPECT_EQ(total(job.energy), 1000);
}

TEST(MeterTree, ANodeMeterThatStaysBelowItsPartsIsNotBelieved) {
    SteadyNode node{{meter(Part::rest, 0), meter(Part::gpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 0, {{1, 1}});
    for (int i = 0; i < 10; ++i) node.run(10s, {100, 400});
    EXPECT_EQ(total(job.energy), 40'000);
    EXPECT_EQ(job.energy.covered, 60s);
}

TEST(MeterTree, ALateMetersMemoryOfAnotherJobIsNotChargedToTheOneThatStayed) {
    SteadyNode node{{meter(Part::rest, 200), meter(Part::cpu, 100, {}, 0)}, {4}};
    const JobAccount& bystander = node.job({1}, 0.1);
    EXPECT_EQ(node.run(1s, {900, 102}).system, joules(696));
    EXPECT_EQ(total(bystander.energy), 50 + 2 + 2);
}

TEST(MeterTree, ALongRepaymentIsNoFault) {
    SteadyNode node{{meter(Part::rest, 0), meter(Part::gpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 0, {{1, 1}});
    node.run(10s, {200, 1600});
    for (int i = 0; i < 20; ++i) node.run(10s, {1700, 1600});
    EXPECT_EQ(total(job.energy), 2000 + 200 * 1700);
    EXPECT_EQ(job.energy.covered, 210s);
}

TEST(MeterTree, TheNextSourceServesWhileTheFirstFailsAndNeverBoth) {
    SteadyNode node{{meter(Part::rest, 0), stand_in(), meter(Part::cpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 1);
    node.run(1s, {300, 310, 100});
    node.run(1s, {fails, 310, 100});
    node.run(1s, {300, 310, 100});
    node.run(1s, {300, 310, 100});
    EXPECT_EQ(total(job.energy), 300 + 310 + 310 + 300);
    EXPECT_EQ(job.energy.covered, 4s);
    EXPECT_EQ(job.by_meter[0].replaced, 2s);
}

TEST(MeterTree, WithoutItsNodeMeterAJobKeepsItsPartsAndLosesCoverage) {
    SteadyNode node{{meter(Part::rest, 0), meter(Part::cpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 1);
    node.run(1s, {300, 100});
    node.run(1s, {fails, 100});
    EXPECT_EQ(total(job.energy), 400);
    EXPECT_EQ(job.energy.covered, 1s);
}

TEST(MeterTree, AMeterThatHasNeverWorkedIsNoGap) {
    MeterInfo bmc = meter(Part::rest, 0);
    bmc.unproven = true;
    SteadyNode node{{bmc, meter(Part::cpu, 0, {}, 0)}, {1}};
    const JobAccount& job = node.job({1}, 1);
    EXPECT_EQ(node.run(5s, {0, 100}).covered, 5s);
    EXPECT_EQ(job.energy.covered, 5s);
    EXPECT_FALSE(job.energy.by_part.at(index_of(Part::rest)));
}

TEST(MeterTree, TheModelOnlyGuidesTheSplitWhileANodeMeterCoversTheCpu) {
    SteadyNode node{{meter(Part::rest, 200), cpu_model(70)}, {64}};
    const JobAccount& busy = node.job({8}, 8);
    const JobAccount& asleep = node.job({56}, 0);
    EXPECT_EQ(node.run(1s, {400, 95}).estimated, joules(0));
    EXPECT_EQ(total(busy.energy), 225);
    EXPECT_EQ(total(asleep.energy), 175);
    EXPECT_FALSE(busy.energy.by_part.at(index_of(Part::cpu)));

    EXPECT_EQ(node.run(1s, {fails, 95}).estimated, joules(95));
    EXPECT_TRUE(has(busy.energy, Quality::estimated));
}

TEST(MeterTree, UntilANodesIdlePowerIsKnownItsRestIsSharedByCores) {
    MeterInfo bmc = meter(Part::rest, 0);
    bmc.idle_origin = BaselineOrigin::assumed;
    SteadyNode node{{bmc, meter(Part::cpu, 100, {}, 0)}, {4}};
    const JobAccount& job = node.job({1}, 1);
    node.run(1s, {440, 140});
    EXPECT_EQ(total(job.energy), 25 + 40 + 75);
}

TEST(MeterTree, ALostGpuIsStillPaidForByItsHolderFromTheNodesMeter) {
    SteadyNode node{{meter(Part::rest, 200), meter(Part::cpu, 50, {}, 0), meter(Part::gpu, 50, {}, 0)}, {2}};
    const JobAccount& on_gpu = node.job({1}, 0, {{2, 1}});
    const JobAccount& on_cpu = node.job({1}, 1);
    node.run(1s, {600, 150, 350});
    node.run(1s, {600, 150, fails});
    EXPECT_EQ(total(on_gpu.energy), 2 * (75 + 350));
    EXPECT_EQ(total(on_cpu.energy), 2 * (75 + 100));
    EXPECT_EQ(on_gpu.energy.covered, 2s);
    EXPECT_EQ(on_gpu.by_meter[2].absorbed, 1s);
}

TEST(MeterTree, ANodeMeterThatIgnoresItsPartsIsFrozenUntilItMoves) {
    MeterTree tree{{meter(Part::rest, 0), meter(Part::cpu, 0, {}, 0)}};
    Duration now{};
    const auto believed = [&](double node_watts, double cpu_watts) {
        tree.record(0, watts_at(now += 10s, node_watts));
        tree.record(1, watts_at(now, cpu_watts));
        return tree.take_parts(at(now - 10s), at(now))[0].known == 10s;
    };
    believed(420, 100);
    for (int i = 0; i < 100; ++i) ASSERT_TRUE(believed(420, 100 + i % 9));
    for (int i = 0; i < 4; ++i) believed(420, 300);
    EXPECT_FALSE(believed(420, 300));
    EXPECT_EQ(tree.fault(0), "reading is frozen, though the load changed");
    EXPECT_TRUE(believed(640, 300));
}

TEST(MeterTree, ACoarseMeterThatFollowedALoadHalfWayThroughAnIntervalIsNotFrozen) {
    MeterTree tree{{meter(Part::rest, 0), meter(Part::cpu, 0, {}, 0)}};
    for (int tick = 0; tick < 20; ++tick) {
        tree.record(0, watts_at(tick * 10s, tick < 3 ? 644 : 336));
        tree.record(1, watts_at(tick * 10s, tick < 3 ? 500 : 200));
        if (tick > 0) tree.take_parts(at((tick - 1) * 10s), at(tick * 10s));
        ASSERT_EQ(tree.fault(0), "") << tick;
    }
}

TEST(MeterTree, GpusWithNoMeterButTheNodesAreNotChargedToTheirNeighbour) {
    SteadyNode node{{meter(Part::rest, 200), meter(Part::cpu, 100, {}, 0)}, {2}};
    const JobAccount& on_cpu = node.job({1}, 1);
    JobAccount& on_gpus = node.job({1}, 0);
    on_gpus.holding.unmetered_gpus = 2;
    node.run(1s, {1400, 300});
    EXPECT_EQ(total(on_cpu.energy), 100 + 200);
    EXPECT_EQ(total(on_gpus.energy), 100 + 1000);
    EXPECT_EQ(on_gpus.energy.covered_whole, 1s);
}

TEST(MeterTree, TheCpuOfAModuleThatFailsIsStillPaidForByThoseWhoUseIt) {
    SteadyNode node{{meter(Part::rest, 200), meter(Part::cpu, 100, 0, 0), meter(Part::gpu, 50, 0, 1)}, {2}};
    const JobAccount& on_gpu = node.job({1}, 0, {{2, 1}});
    const JobAccount& on_cpu = node.job({1}, 1);
    node.run(1s, {600, 500, 350});
    node.run(1s, {600, fails, 350});
    EXPECT_EQ(total(on_gpu.energy), 2 * (75 + 350));
    EXPECT_EQ(total(on_cpu.energy), 2 * (75 + 100));
}

class Learning : public testing::Test {
protected:
    static MeterInfo assumed(Part part, std::optional<std::size_t> parent) {
        MeterInfo info = meter(part, 10, {}, parent);
        info.name = parent ? "package-0" : "node";
        info.idle_origin = BaselineOrigin::assumed;
        return info;
    }

    void pass_minutes(int minutes, const std::vector<double>& watts, double busy_cores = 0) {
        for (int i = 0; i < 6 * minutes; ++i) node.run(10s, watts, busy_cores);
    }

    [[nodiscard]] Baseline baseline(std::size_t index) const { return node.ledger.baselines().at(index); }

    SteadyNode node{{assumed(Part::rest, {}), assumed(Part::cpu, 0), meter(Part::gpu, 50, {}, 0)}, {8}};
};

TEST_F(Learning, AnEmptyNodeTeachesAllButWhatIsConfigured) {
    pass_minutes(1, {500, 150, 70});
    EXPECT_EQ(baseline(1).origin, BaselineOrigin::assumed);
    pass_minutes(1, {300, 80, 70});
    EXPECT_EQ(baseline(0), (Baseline{"node", "", 300, BaselineOrigin::learned}));
    EXPECT_EQ(baseline(1).watts, 80);
    EXPECT_EQ(baseline(2).watts, 50);
}

TEST_F(Learning, NothingIsLearnedFromWorkOutsideJobsOrFromASleepingJob) {
    pass_minutes(5, {400, 150, 70}, 1);
    node.job({1}, 0);
    pass_minutes(5, {300, 80, 70});
    EXPECT_EQ(baseline(1).origin, BaselineOrigin::assumed);
}

TEST_F(Learning, OneOddMinuteDoesNotMoveIt) {
    pass_minutes(4, {300, 80, 70});
    pass_minutes(1, {300, 120, 70});
    pass_minutes(1, {300, 20, 70});
    EXPECT_EQ(baseline(1).watts, 80);
}

TEST_F(Learning, ThatOfLikeNodesServesOnlyUntilItHasItsOwn) {
    node.ledger.offer({"package-0", "another CPU", 99, BaselineOrigin::learned});
    node.ledger.offer({"package-0", "", 75, BaselineOrigin::like_nodes});
    EXPECT_EQ(baseline(1).watts, 75);
    pass_minutes(2, {300, 80, 70});
    node.ledger.offer({"package-0", "", 75, BaselineOrigin::like_nodes});
    EXPECT_EQ(baseline(1).watts, 80);
}

}  // namespace
}  // namespace sjoule::test
