#include "jobs/advice/case.hpp"
#include "jobs/advice/job_view.hpp"

namespace sjoule::test {
namespace {

// The tuner added 25% to its time, give or take 5%, and the hub extended its limit by `extension_seconds`.
Case tuned_case(Case job, std::int64_t extension_seconds) {
    SavingFigures& saving = job.job.saving;
    saving.allowed_slowdown = 0.3;
    saving.method = SavingMethod::tuner;
    saving.control = job.job.gpus.empty() ? ControlKind::cpu_clock : ControlKind::gpu_clock;
    saving.slowdown = 0.25;
    saving.slowdown_error = 0.05;
    saving.limit_extension_seconds = extension_seconds;
    *job.job.time.limit_seconds += extension_seconds;
    return job;
}

TEST(AdviceOnSlowedJobs, TheTimeThatTheHubAddedWasNotAskedFor) {
    EXPECT_EQ(Case{}.limit(12L * 3600).ids(), Ids{"time-unused"});
    EXPECT_EQ(tuned_case(Case{}.limit(9L * 3600), 3L * 3600).ids(), Ids{});
    Case asked_too_much = tuned_case(Case{}.limit(24L * 3600), 3L * 3600);
    EXPECT_TRUE(contains(asked_too_much.said(), "The job asked for 24h and took 2h."));
    EXPECT_EQ(asked_too_much.changes(), "--time=03:00:00");
    // At full speed it then takes 75 minutes at most.
    asked_too_much.job.saving.slowdown = 0.65;
    EXPECT_EQ(asked_too_much.changes(), "--time=02:00:00");
}

TEST(AdviceOnSlowedJobs, AfterATimeoutTheLimitThatWasAskedForIsDoubled) {
    EXPECT_EQ(tuned_case(Case{}.limit(5400).state("TIMEOUT"), 1800).changes(), "--time=03:00:00");
}

TEST(AdviceOnSlowedJobs, WattsThatWeTookAwayDoNotMakeAGpuIdle) {
    Case light = Case{}.gpus({0.9});
    light.job.gpus[0].mean_watts = 54;
    EXPECT_EQ(light.ids(), Ids{"gpu-idle"});
    EXPECT_EQ(tuned_case(light, 0).ids(), Ids{});
}

TEST(AdviceOnSlowedJobs, AnIdleGpuIsStillFoundAndCostsOnlyTheJobsOwnTime) {
    const Case job = Case{}.gpus({0.9, 0});
    EXPECT_TRUE(contains(job.said(), "That cost 2 GPU-hours"));
    EXPECT_TRUE(contains(tuned_case(job, 0).said(), "That cost 1.5 GPU-hours"));
}

TEST(AdviceOnSlowedJobs, CpusThatWaitedForALoweredGpuAreNotTakenAway) {
    // 3.2 of 8 CPUs were busy, and at full speed up to 4.2 are.
    const Case job = Case{}.cpus(8, 0.4).gpus({0.9});
    const auto cpus_of = [](const Case& each) {
        return rules::JobView{each.job, each.facts, each.partitions, each.settings}.busy_cpus.value();
    };
    EXPECT_DOUBLE_EQ(cpus_of(job), 3.2);
    EXPECT_DOUBLE_EQ(cpus_of(tuned_case(job, 0)), 4.16);
}

}  // namespace
}  // namespace sjoule::test
