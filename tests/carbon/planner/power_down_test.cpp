#include <gtest/gtest.h>

#include <random>

#include "carbon/planner/node_pool.hpp"
#include "carbon/planner/replay.hpp"
#include "carbon/planner/suspend_time.hpp"
#include "support/intensities.hpp"

namespace sjoule::test {
namespace {

TEST(NodePool, ANodeShutsDownOnlyAfterSuspendTimeAndMustFinishThatBeforeItBoots) {
    const auto wait_after = [](std::chrono::seconds idle) {
        NodePool nodes{1, {}, midnight};
        return nodes.allocate(0, 1, midnight + idle) - (midnight + idle);
    };
    EXPECT_EQ(wait_after(15min), 0s);
    EXPECT_EQ(wait_after(15min + 10s), 20s + 4min);
    EXPECT_EQ(wait_after(1h), 4min);
}

TEST(NodePool, AJobTakesNodesThatAreUpThenThoseThatBootThenThoseThatAreOff) {
    NodePool nodes{12, {.units_per_node = 4}, midnight};
    nodes.allocate(0, 4, midnight);
    nodes.allocate(1, 1, midnight);
    nodes.release(0, midnight + 1min);
    // One small job keeps the second node up.
    EXPECT_EQ(nodes.units_off(midnight + 1h), 8);
    EXPECT_EQ(nodes.allocate(2, 3, midnight + 1h), midnight + 1h);
    EXPECT_EQ(nodes.allocate(3, 2, midnight + 1h), midnight + 64min);
    EXPECT_EQ(nodes.allocate(4, 2, midnight + 61min), midnight + 64min);
    EXPECT_EQ(nodes.units_off(midnight + 61min), 4);
    EXPECT_EQ(nodes.allocate(5, 1, midnight + 62min), midnight + 66min);
}

Scenario sleeping_nodes(std::int64_t count) {
    Scenario scenario;
    scenario.size = count;
    scenario.idle_watts = 120;
    scenario.power_down = {15min, 1min, 4min, 1, 300, 6};
    scenario.strategies = {Strategy::power_down};
    return scenario;
}

TEST(PowerDown, AgreesWithACaseThatCanBeWorkedOut) {
    // In minutes: node 1 works until 60, idles until 70, works until 100, idles and shuts down until 116, and is off
    // until 180. Nodes 2 and 3 idle and shut down until 16. Nodes 1 and 2 boot from 180, and work from 184 to 244.
    const std::vector<TraceJob> jobs{
        {midnight, 1h, 1h, 1, 600}, {midnight + 70min, 30min, 1h, 1, 600}, {midnight + 3h, 1h, 1h, 2, 1200}};
    constexpr double idle_minutes = 10 + 16 + 2 * 16;
    constexpr double off_minutes = 64 + 164 + 228;
    constexpr double watt_minutes = idle_minutes * 120 + off_minutes * 6 + 8 * 300;
    const auto outcomes = simulate(jobs, {}, sleeping_nodes(3)).value();
    ASSERT_EQ(outcomes.size(), 2);
    EXPECT_DOUBLE_EQ(outcomes[0].idle_joules, (3 * 244 - 210) * 120 * 60);
    EXPECT_DOUBLE_EQ(outcomes[1].idle_joules, watt_minutes * 60);
    EXPECT_DOUBLE_EQ(outcomes[1].saved_joules, outcomes[0].idle_joules - outcomes[1].idle_joules);
    EXPECT_DOUBLE_EQ(outcomes[1].job_joules, 210 * 600 * 60);
    EXPECT_EQ(outcomes[1].boots, 2);
    EXPECT_EQ(outcomes[1].mean_wait_seconds, 80);
    EXPECT_EQ(outcomes[1].cluster_grams, std::nullopt);

    // Only the fourth hour has carbon: 8 minutes of boots, 112 of work and 60 of a node that is off.
    const IntensitySeries truth{hourly({0, 0, 0, 1000, 0})};
    EXPECT_NEAR(simulate(jobs, truth, sleeping_nodes(3)).value()[1].cluster_grams.value(),
                (8 * 300 + 112 * 600 + 60 * 6) / 60.0, 1e-6);
}

TEST(PowerDown, NoJobRunsOnANodeThatIsOffOrBooting) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        std::mt19937 random{seed};
        std::vector<TraceJob> jobs(300);
        WallTime submit = midnight;
        for (TraceJob& job : jobs) {
            const std::chrono::seconds run{1 + random() % 3600};
            job = {submit += std::chrono::seconds{random() % 1500}, run, run,
                   static_cast<std::int64_t>(1 + random() % 14)};
        }
        Scenario scenario = sleeping_nodes(30);
        scenario.power_down.value().units_per_node = 1 + seed % 8;
        scenario.power_down.value().suspend_time = 5min * (seed % 3);
        const Schedule schedule = replay_jobs(jobs, {}, scenario, Strategy::power_down, [](double) {});
        std::map<WallTime, std::int64_t> changes;
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            changes[schedule.starts[i]] += jobs[i].size;
            changes[schedule.starts[i] + jobs[i].run] -= jobs[i].size;
        }
        ASSERT_GT(schedule.off.size(), 20);
        for (const OffSpan& span : schedule.off) {
            changes[span.from - 1min] += span.units;
            if (span.to != WallTime::max()) changes[span.to + 4min] -= span.units;
        }
        std::int64_t taken = 0;
        for (const auto& [time, change] : changes) ASSERT_LE(taken += change, 30) << seed;
        EXPECT_EQ(taken, 30) << seed;
    }
}

// Always up, the cluster uses 1,000 J, and jobs wait that long.
std::optional<std::chrono::seconds> recommended(double usual_wait,
                                                const std::vector<std::pair<double, double>>& saved_and_added) {
    std::vector<StrategyOutcome> outcomes{{.mean_wait_seconds = usual_wait, .job_joules = 500, .idle_joules = 500}};
    outcomes.reserve(1 + saved_and_added.size());
    for (const auto& [saved, added] : saved_and_added) {
        outcomes.push_back({.strategy = Strategy::suspend_times,
                            .mean_wait_seconds = usual_wait + added,
                            .job_joules = 500,
                            .idle_joules = 500 - saved,
                            .saved_joules = saved,
                            .suspend_time = 10min * std::ssize(outcomes)});
    }
    return recommended_suspend_time(outcomes, {});
}

TEST(SuspendTime, IsThatWithTheLeastWaitAmongThoseThatKeepNearlyAllOfTheSaving) {
    EXPECT_EQ(recommended(0, {{400, 200}, {385, 100}, {370, 10}}), 20min);
    EXPECT_EQ(recommended(0, {{400, 100}, {390, 100}}), 20min);
    EXPECT_EQ(recommended(0, {{400, 300}, {200, 250}}), 20min);
    EXPECT_EQ(recommended(3600, {{400, 300}, {200, 250}}), 10min);
}

TEST(SuspendTime, IsNotRecommendedForASmallSavingOrALongWait) {
    EXPECT_EQ(recommended(0, {{9, 0}, {-50, 0}}), std::nullopt);
    EXPECT_EQ(recommended(3600, {{400, 400}}), std::nullopt);
}

}  // namespace
}  // namespace sjoule::test
