#include <fmt/core.h>

#include "store/queries/store_source.hpp"
#include "support/simulated_hub.hpp"

namespace sjoule::test {
namespace {

// The grid is at 300 g/kWh, except for one clean hour.
class HubPlanner : public SimulatedHub {
protected:
    HubPlanner() : SimulatedHub{{Role::grid, Role::queue}} {
        settings.carbon.provider = "neso";
        intensity = [this](WallTime time) { return time == clean_hour ? 50 : 300; };
    }

    // A job of one hour, held for three minutes and marked as packaging/carbon.lua does it.
    void submit_flexible(RawJobId raw_id, std::chrono::seconds allowance) {
        SlurmJob& job = slurm.submit(raw_id, alice, 1h);
        job.place.begin = job.submit + 3min;
        job.admin_comment = fmt::format("sjoule-carbon={}/{}", to_unix_seconds(*job.place.begin),
                                        to_unix_seconds(job.submit + allowance));
    }

    // It is -1 if the job has not started.
    std::int64_t minutes_waited(RawJobId raw_id) {
        const SlurmJob& job = slurm.job(raw_id);
        return job.start ? (*job.start - job.submit) / 1min : -1;
    }

    std::string_view plan_state(RawJobId raw_id) {
        std::optional<CarbonPlan> plan;
        in_store([&](StoreWriter& store) { plan = store.carbon_plan({raw_id, slurm.job(raw_id).submit}); });
        return plan ? plan_state_names.at(index_of(plan->state)) : "none";
    }

    WallTime clean_hour = noon + 2h;
};

TEST_F(HubPlanner, AFlexibleJobWaitsForTheCleanHourOfTheNightAndIsMovedOnce) {
    clean_hour = noon + 14h;
    submit_flexible(7, 24h);
    slurm.submit(8, bob, 1h).place.begin = noon + 10min;
    run_until(24h);
    EXPECT_EQ(minutes_waited(7), 14 * 60);
    EXPECT_EQ(plan_state(7), "waited");
    EXPECT_EQ(minutes_waited(8), 10);
    EXPECT_EQ(plan_state(8), "none");
    EXPECT_EQ(slurm.scontrol_calls, 1);
    EXPECT_EQ(problems(), "");
}

TEST_F(HubPlanner, AJobStartsWithinItsAllowanceThoughLaterHoursAreCleaner) {
    intensity = [](WallTime time) { return 1000 - 15 * to_seconds(time - noon) / 3600; };
    submit_flexible(7, 3h);
    run_until(4h);
    EXPECT_GT(minutes_waited(7), 2 * 60);
    EXPECT_LE(minutes_waited(7), 3 * 60);
}

TEST_F(HubPlanner, AJobWithNothingToGainIsReleasedAtOnce) {
    submit_flexible(7, 1h);
    run_until(5min);
    EXPECT_EQ(minutes_waited(7), 0);
    EXPECT_EQ(plan_state(7), "small-gain");
}

TEST_F(HubPlanner, ARestartedHubKnowsFromItsHistoryThatThePartitionIsUsuallyFull) {
    for (RawJobId id = 100; id < 116; ++id) slurm.submit(id, bob, 23h);
    run_until(24h);
    in_store([&](StoreWriter& store) { settle_summaries(store, settings, clock.wall(), 100); });
    restart();
    clean_hour = noon + 27h;
    submit_flexible(7, 8h);
    run_until(24h + 5min);
    EXPECT_EQ(minutes_waited(7), 0);
    EXPECT_EQ(plan_state(7), "no-room");

    // After a quiet day, it has been under half full.
    run_until(48h);
    clean_hour = noon + 51h;
    submit_flexible(8, 8h);
    run_until(48h + 5min);
    EXPECT_EQ(plan_state(8), "waiting");
}

TEST_F(HubPlanner, AJobWithASlurmDeadlineIsReleasedAtOnce) {
    submit_flexible(7, 8h);
    slurm.job(7).place.has_deadline = true;
    run_until(5min);
    EXPECT_EQ(minutes_waited(7), 0);
    EXPECT_EQ(plan_state(7), "has-deadline");
}

TEST_F(HubPlanner, WithoutAForecastAJobIsReleasedAtOnce) {
    grid_failure = [](const GridQuestion&) { return GridFailure{"the service is down"}; };
    submit_flexible(7, 8h);
    run_until(5min);
    EXPECT_EQ(minutes_waited(7), 0);
    EXPECT_EQ(plan_state(7), "no-forecast");
}

TEST_F(HubPlanner, AJobThatCannotBeMovedStartsWhenItsFirstHoldEnds) {
    slurm.denies_changes = true;
    submit_flexible(7, 8h);
    run_until(10min);
    EXPECT_EQ(minutes_waited(7), 3);
    EXPECT_EQ(plan_state(7), "not-planned");
    EXPECT_TRUE(contains(problems(), "permission denied"));
}

TEST_F(HubPlanner, AMoveThatFailedIsTriedAgain) {
    slurm.denies_changes = true;
    submit_flexible(7, 8h);
    run_until(1min);
    slurm.denies_changes = false;
    run_until(125min);
    EXPECT_EQ(minutes_waited(7), 120);
    EXPECT_EQ(problems(), "");
}

TEST_F(HubPlanner, AfterARestartAnUnconfirmedMoveIsKnownAsTheHubsOwnAndFollowsTheForecast) {
    slurm.scontrol_times_out = true;
    submit_flexible(7, 8h);
    run_until(1s);
    ASSERT_EQ(slurm.job(7).place.begin, clean_hour);
    slurm.scontrol_times_out = false;
    stop_until(10min);
    run_until(20min);
    EXPECT_EQ(plan_state(7), "waiting");
    EXPECT_EQ(slurm.scontrol_calls, 1);
    clean_hour = noon + 1h;
    run_until(65min);
    EXPECT_EQ(minutes_waited(7), 60);
    EXPECT_EQ(plan_state(7), "waited");
}

TEST_F(HubPlanner, AStartThatTheUserHasSetIsLeftAlone) {
    submit_flexible(7, 8h);
    run_until(10min);
    slurm.job(7).place.begin = noon + 40min;
    run_until(45min);
    EXPECT_EQ(minutes_waited(7), 40);
    EXPECT_EQ(plan_state(7), "changed");
}

}  // namespace
}  // namespace sjoule::test
