#include "carbon/planner/simulation.hpp"

#include <gtest/gtest.h>

#include <random>

#include "carbon/planner/backfill.hpp"
#include "carbon/planner/forecast_error.hpp"
#include "carbon/planner/workload.hpp"
#include "support/intensities.hpp"

namespace sjoule::test {
namespace {

std::vector<WallTime> starts_of(const std::vector<TraceJob>& jobs, std::int64_t size) {
    BackfillCluster cluster{jobs, size};
    for (std::size_t job = 0; job < jobs.size(); ++job) cluster.make_eligible(job, jobs[job].submit);
    cluster.run_until(WallTime::max());
    return cluster.starts();
}

TEST(Backfill, LetsAJobPassOnlyIfTheFirstInLineIsNotHeldUp) {
    EXPECT_EQ(starts_of({{midnight, 2h, 2h, 2},
                         {midnight, 1h, 1h, 3},
                         {midnight, 1h, 3h, 2},
                         {midnight, 1h, 2h, 1},
                         {midnight, 9h, 9h, 1}},
                        4),
              (std::vector{midnight, midnight + 2h, midnight + 3h, midnight, midnight}));
}

TEST(Backfill, StartsEveryJobAndNeverMoreThanFit) {
    std::mt19937 random{1};
    std::vector<TraceJob> jobs;
    for (WallTime submit = midnight; jobs.size() < 2000; submit += std::chrono::seconds{random() % 600}) {
        const std::chrono::seconds run{1 + random() % 3600};
        jobs.push_back(
            {submit, run, run * static_cast<int>(1 + random() % 4), static_cast<std::int64_t>(1 + random() % 8)});
    }
    const auto starts = starts_of(jobs, 30);
    std::map<WallTime, std::int64_t> changes;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        ASSERT_GE(starts[i], jobs[i].submit);
        changes[starts[i]] += jobs[i].size;
        changes[starts[i] + jobs[i].run] -= jobs[i].size;
    }
    std::int64_t busy = 0;
    for (const auto& [time, change] : changes) ASSERT_LE(busy += change, 30);
}

TEST(NoisyForecaster, IsOffADayAheadByWhatWasAsked) {
    constexpr int hours = 24 * 400;
    const IntensitySeries truth{hourly(std::vector<double>(hours + 48, 200))};
    NoisyForecaster forecaster{truth, 0.15, 1};
    double error = 0;
    for (WallTime now = midnight; now < midnight + 1h * hours; now += 1h) {
        error += std::abs(forecaster.at(now).mean(now + 24h, now + 25h).value() / 200 - 1) / hours;
        ASSERT_EQ(forecaster.at(now).known_until(now), now + 48h);
    }
    EXPECT_NEAR(error, 0.15, 0.01);
}

TEST(Simulation, ComparesTheStrategiesOnACaseThatCanBeWorkedOut) {
    // Two jobs of 1 kWh on one node that idles at 100 W. Only one fits in the cleanest hour.
    const std::vector<TraceJob> jobs(2, {midnight, 1h, 1h, 1, 1000});
    Scenario scenario;
    scenario.size = 1;
    scenario.idle_watts = 100;
    scenario.allowance = 5h;
    scenario.forecast_error = 0;
    const auto outcomes = simulate(jobs, IntensitySeries{hourly({400, 400, 100, 500, 200, 400})}, scenario).value();
    constexpr std::array job_grams{800, 600, 300, 200};
    constexpr std::array p95_hours{1, 3, 4, 2};
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
        EXPECT_NEAR(outcomes[i].job_grams.value(), job_grams.at(i), 1e-6) << i;
        EXPECT_NEAR(outcomes[i].cluster_grams.value(), 160 + 0.9 * job_grams.at(i), 1e-6) << i;
        EXPECT_EQ(outcomes[i].p95_wait_seconds, 3600 * p95_hours.at(i)) << i;
    }
    EXPECT_EQ(outcomes[2].mean_wait_seconds, 3 * 3600);

    scenario.flexible_share = 0;
    EXPECT_NEAR(simulate(jobs, IntensitySeries{hourly({400, 400, 100})}, scenario).value()[2].job_grams.value(), 800,
                1e-6);
    EXPECT_FALSE(simulate(jobs, IntensitySeries{hourly({400})}, scenario));
}

TEST(Simulation, ThePlannerChangesNothingOnAPartitionThatIsNinetyPercentBusy) {
    // Each day has one job for the whole cluster and many small ones, and a clean night.
    std::vector<TraceJob> jobs;
    std::vector<double> intensities;
    for (int hour = 0; hour < 24 * 22; ++hour) {
        intensities.push_back(hour % 24 < 20 ? 400 : 100);
        const WallTime submit = midnight + 1h * hour + 7min;
        if (hour >= 24 * 20) continue;
        if (hour % 24 == 12) jobs.push_back({submit, 12h, 12h, 10, 1000});
        jobs.push_back({submit, 2h, 3h, 2, 200});
    }
    Scenario scenario;
    scenario.size = 10;
    scenario.strategies = {Strategy::planner};
    const IntensitySeries truth{hourly(intensities)};
    ASSERT_NEAR(mean_demand(jobs).value(), 9, 0.05);
    const auto full = simulate(jobs, truth, scenario).value();
    EXPECT_EQ(full[1].job_grams, full[0].job_grams);
    EXPECT_EQ(full[1].mean_wait_seconds, full[0].mean_wait_seconds);

    scenario.size = 30;
    const auto quiet = simulate(jobs, truth, scenario).value();
    EXPECT_LT(quiet[1].job_grams.value(), 0.8 * quiet[0].job_grams.value());
}

TEST(Swf, IsReadWithItsHeaderAndWithoutJobsThatNeverRan) {
    const SwfTrace trace = read_swf(
                               "; UnixStartTime: 1769817600\r\n; MaxProcs: 64\n\n"
                               "  1  10 5 100.0 8 -1 -1 4 200 -1 1 3 1 9 1 -1 -1 -1\r\n"
                               "2\t20 -1 -1 -1 -1 -1 4 200 -1 5 3 1 9 1 -1 -1 -1\n"
                               "3 30 5 50 -1 -1 -1 4 -1 -1 0 3 1 9 1 -1 -1 -1")
                               .value();
    ASSERT_EQ(trace.jobs.size(), 2);
    EXPECT_EQ(std::tuple(trace.jobs[0].submit, trace.jobs[0].run, trace.jobs[0].limit, trace.jobs[0].size),
              std::tuple(midnight + 10s, 100s, 200s, 8));
    EXPECT_EQ(trace.jobs[1].size, 4);
    EXPECT_EQ(trace.processors, 64);
    EXPECT_EQ(trace.jobs_that_never_ran, 1);
    EXPECT_TRUE(read_swf("; x\n1 10 5").error().message.starts_with("line 2: it has 3 fields"));
}

TEST(Swf, ASizeMayHaveARemarkAndMinusOneIsUnknown) {
    const SwfTrace trace = read_swf(";maxnodes : 416 (48 interactive: 368 batch)\n; MaxProcs: -1\n").value();
    EXPECT_EQ(trace.nodes, 416);
    EXPECT_FALSE(trace.processors);
}

}  // namespace
}  // namespace sjoule::test
