#include <gtest/gtest.h>

#include "health/seeded_cluster.hpp"

namespace sjoule::test {
namespace {

TEST(SeededHealth, AMonthOfHealthyNodesRaisesNoFinding) {
    SeededCluster cluster{1, {}};
    for (const NodeFinding& finding : cluster.run(30 * 24h)) ADD_FAILURE() << finding.node << ": " << finding.text;
    EXPECT_GT(cluster.events["boots"], 30);
    for (const char* event : {"epilogs", "bursts", "uneven jobs"}) EXPECT_GT(cluster.events[event], 150) << event;
    EXPECT_EQ(cluster.node_baseline(0).origin, BaselineOrigin::learned);
}

// These are the sizes that docs/health.md gives.
TEST(SeededHealth, TheSameClusterShowsASmallFaultOfEachKindOnTheRightNode) {
    const std::vector<std::pair<NodeFault, PlantedFault>> cases{
        {NodeFault::idle_power, {.idle_watts = 120}},        {NodeFault::unheld_load, {.stray_cores = 3}},
        {NodeFault::unheld_load, {.stray_gpu_share = 0.05}}, {NodeFault::hot_gpu, {.gpu_celsius = 25}},
        {NodeFault::slow_gpu, {.gpu_slowness = 0.16}},       {NodeFault::hot_node, {.cpu_celsius = 25}},
        {NodeFault::slow_node, {.cpu_slowness = 0.16}}};
    for (const auto& [id, fault] : cases) {
        const NodeFindings findings = SeededCluster{1, fault}.run(8 * 24h);
        ASSERT_EQ(findings.size(), 1) << name_of(id);
        EXPECT_EQ(findings[0].node, "n0");
        EXPECT_EQ(findings[0].id, id) << findings[0].text;
    }
}

}  // namespace
}  // namespace sjoule::test
