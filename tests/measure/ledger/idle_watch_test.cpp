#include <gtest/gtest.h>

#include "measure/ledger/steady_node.hpp"

namespace sjoule::test {
namespace {

// A node's meter around a package and a GPU, none of which has a baseline yet.
class SickNode : public testing::Test {
protected:
    static std::vector<MeterInfo> meters(std::optional<double> configured_node_watts = {}) {
        std::vector all{meter(Part::rest, 0), meter(Part::cpu, 50, {}, 0), meter(Part::gpu, 50, {}, 0)};
        for (std::size_t i = 0; i < all.size(); ++i) {
            all[i].kind = all[i].name = std::array{"node", "package-0", "GPU-0"}.at(i);
            all[i].idle_origin = BaselineOrigin::assumed;
        }
        if (configured_node_watts) {
            all[0].idle_watts = *configured_node_watts;
            all[0].idle_origin = BaselineOrigin::configured;
        }
        return all;
    }

    void pass(Duration span, const std::vector<double>& watts, double busy_cores = 0) {
        for (Duration done{}; done < span; done += 30s) node->run(30s, watts, busy_cores);
    }

    [[nodiscard]] NodeFindings findings() const {
        return node->ledger.idle_watch().findings(node->ledger.meters(), {});
    }
    [[nodiscard]] Baseline baseline() const { return node->ledger.baselines().at(0); }

    std::unique_ptr<SteadyNode> node = std::make_unique<SteadyNode>(meters(), std::vector{64});
    const std::vector<double> healthy{150, 50, 50};
};

TEST_F(SickNode, AHighIdlePowerIsFoundAfterAWindowAndIsNeverLearned) {
    pass(20min, healthy);
    pass(29min, {440, 140, 50});
    EXPECT_EQ(findings().size(), 0);
    pass(31min, {440, 140, 50});
    const NodeFinding finding = findings().at(0);
    EXPECT_EQ(finding.text,
              "The node draws 440 W when idle, against 150 W as its baseline. The part package-0 draws 140 W when "
              "idle, against 50 W as its baseline.");
    EXPECT_EQ(finding.watts, 290);
    EXPECT_EQ(finding.joules, 290 * 3600);
    EXPECT_EQ(finding.since, WallTime{} - 1h);
    pass(48h, {440, 140, 50});
    EXPECT_EQ(baseline().watts, 150);
    pass(8min, healthy);
    EXPECT_EQ(findings().size(), 0);
}

TEST_F(SickNode, AFaultOfAPartIsNotLearnedByTheMeterAroundIt) {
    pass(20min, {1000, 50, 50});
    pass(1h, {1090, 140, 50});
    EXPECT_EQ(baseline().watts, 1000);
    EXPECT_EQ(findings().at(0).watts, 90);
}

TEST_F(SickNode, ANodeThatIsSickFromItsFirstMinuteKeepsTheBaselineOfLikeNodes) {
    node->ledger.offer({"node", "node", 150, BaselineOrigin::like_nodes});
    pass(1h, {440, 50, 50});
    EXPECT_EQ(baseline(), (Baseline{"node", "node", 150, BaselineOrigin::like_nodes}));
    EXPECT_EQ(findings().at(0).id, NodeFault::idle_power);
}

TEST_F(SickNode, WhatItLearnedAloneIsGivenUpOnceLikeNodesAreKnown) {
    pass(20min, {440, 50, 50});
    node->ledger.compare_with({"node", 150, true});
    node->ledger.offer({"node", "node", 440, BaselineOrigin::learned});
    pass(1h, {440, 50, 50});
    EXPECT_EQ(baseline(), (Baseline{"node", "node", 150, BaselineOrigin::like_nodes}));
    EXPECT_EQ(findings().at(0).text, "The node draws 440 W when idle, against 150 W on like nodes.");
}

TEST_F(SickNode, AChangeOfAllLikeNodesIsAcceptedAndLearned) {
    pass(20min, healthy);
    pass(1h, {260, 50, 50});
    ASSERT_EQ(findings().size(), 1);
    EXPECT_EQ(node->ledger.idle_watch().idle_readings(node->ledger.meters()).at(0).watts, 260);
    node->ledger.compare_with({"node", 250, true});
    pass(10min, {260, 50, 50});
    EXPECT_EQ(findings().size(), 0);
    EXPECT_EQ(baseline(), (Baseline{"node", "node", 260, BaselineOrigin::learned}));
}

TEST_F(SickNode, AConfiguredFigureAcceptsAChangeOfOneNode) {
    node = std::make_unique<SteadyNode>(meters(440), std::vector{64});
    node->ledger.compare_with({"node", 150, true});
    pass(1h, {440, 50, 50});
    EXPECT_EQ(findings().size(), 0);
}

TEST_F(SickNode, FarLessThanLikeNodesIsAFindingWithNoCost) {
    node->ledger.compare_with({"node", 400, true});
    pass(1h, healthy);
    EXPECT_EQ(findings().at(0).joules, std::nullopt);
    EXPECT_EQ(baseline().watts, 400);
}

TEST_F(SickNode, AStrayCudaProgramIsNamedAndTeachesNothing) {
    node->ledger.meters().release(2, at(0s));
    node->ledger.idle_watch().set_unmetered_use({false, true, {{"GPU-0", {250, 0.6}}}});
    pass(1h, {350, 50, 250});
    EXPECT_EQ(baseline().origin, BaselineOrigin::assumed);
    ASSERT_EQ(findings().size(), 1);
    EXPECT_EQ(findings()[0].id, NodeFault::unheld_load);
    EXPECT_EQ(findings()[0].watts, 200);
}

TEST_F(SickNode, ProcessesOutsideJobsAreLoadUnlessAnUnknownJobMayOwnThem) {
    pass(20min, healthy);
    node->ledger.idle_watch().set_unmetered_use({true, false, {}});
    pass(1h, {200, 90, 50}, 4);
    EXPECT_EQ(findings().size(), 0);
    node->ledger.idle_watch().set_unmetered_use({});
    pass(30min, {200, 90, 50}, 4);
    ASSERT_EQ(findings().size(), 1);
    EXPECT_EQ(findings()[0].text,
              "Processes outside jobs keep 4.0 cores busy. The empty node draws 200 W, against a baseline of 150 W.");
}

TEST_F(SickNode, DaemonsThatWorkForAJobOnTheWholeNodeAreNoLoad) {
    pass(20min, healthy);
    node->job({64}, 30);
    pass(1h, {500, 300, 50}, 30);
    EXPECT_EQ(findings().size(), 0);
}

TEST_F(SickNode, TooFewLikeNodesTakeNoLearnedBaselineAway) {
    pass(20min, {220, 50, 50});
    node->ledger.compare_with({"node", 150, false});
    pass(1h, {220, 50, 50});
    EXPECT_EQ(baseline(), (Baseline{"node", "node", 220, BaselineOrigin::learned}));
}

TEST_F(SickNode, TooFewLikeNodesDoNotKeepARestartedNodeFromItsOwnBaseline) {
    node->ledger.compare_with({"node", 150, false});
    EXPECT_EQ(baseline().origin, BaselineOrigin::assumed);
    node->ledger.offer({"node", "node", 220, BaselineOrigin::learned});
    EXPECT_EQ(baseline().watts, 220);
}

TEST_F(SickNode, ANewHeavyNodeLearnsItsOwnBaselineWhereLikeNodesDisagree) {
    node->ledger.offer({"node", "node", 150, BaselineOrigin::like_nodes});
    node->ledger.compare_with({"node", std::nullopt, false});
    pass(1h, {220, 50, 50});
    EXPECT_EQ(baseline(), (Baseline{"node", "node", 220, BaselineOrigin::learned}));
    EXPECT_EQ(findings().size(), 0);
}

TEST_F(SickNode, AReleasedCheckpointsBaselineServesThoughItHasNoClassOfMemory) {
    auto all = meters();
    all[0].kind = "node, memory class 56";
    node = std::make_unique<SteadyNode>(all, std::vector{64});
    node->ledger.offer({"node", "node, memory class 54", 130, BaselineOrigin::learned});
    node->ledger.offer({"node", "node", 150, BaselineOrigin::learned});
    EXPECT_EQ(baseline(), (Baseline{"node", "node, memory class 56", 150, BaselineOrigin::learned}));
}

TEST_F(SickNode, ACudaDaemonOnAMigBoardStopsLearningOnlyWhileThePowerShowsWork) {
    node->ledger.meters().release(2, at(0s));
    node->ledger.idle_watch().set_unmetered_use({false, true, {{"GPU-0", {250, std::nullopt}}}});
    pass(20min, {350, 50, 250});
    EXPECT_EQ(baseline().origin, BaselineOrigin::assumed);
    node->ledger.idle_watch().set_unmetered_use({false, true, {{"GPU-0", {60, std::nullopt}}}});
    pass(20min, {160, 50, 60});
    EXPECT_EQ(baseline(), (Baseline{"node", "node", 160, BaselineOrigin::learned}));
}

TEST(UnreadGpu, IsEstimatedByTheLastGlanceAndNoJobPaysForThat) {
    std::vector meters{meter(Part::cpu, 50), meter(Part::gpu, 50)};
    meters[1].name = "GPU-0";
    SteadyNode node{meters, {64}};
    node.ledger.meters().release(1, at(0s));
    node.ledger.idle_watch().set_unmetered_use({false, true, {{"GPU-0", {250, 0.6}}}});
    const NodeBalance stray = node.run(10s, {50, 250});
    EXPECT_EQ(stray.meter, joules(3000));
    EXPECT_EQ(stray.estimated, joules(2500));
    EXPECT_EQ(stray.idle, stray.meter);
    node.job({64}, 0, {{1, 1}});
    EXPECT_EQ(node.run(10s, {50, 250}).estimated, joules(500));
}

}  // namespace
}  // namespace sjoule::test
