#include "saving/decision/permits.hpp"

#include <gtest/gtest.h>

#include "core/model/notes.hpp"
#include "saving/decision/job_slowing.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

SlurmJob job_on_n1() {
    SlurmJob job;
    job.identity.raw_id = 7;
    job.identity.hostlist = "n1";
    job.identity.partition = "gpu";
    job.qos = "normal";
    return job;
}

TEST(ParseSlowdown, TakesPercentagesAndZero) {
    for (const auto& [text, basis_points] : {std::pair{"5%", 500},
                                             {"2.5%", 250},
                                             {"0.25%", 25},
                                             {" 10 % ", 1000},
                                             {"0", 0},
                                             {"0%", 0},
                                             {"100%", 10'000},
                                             {"1.05%", 105}})
        EXPECT_EQ(parse_slowdown(text), basis_points) << text;
    for (const char* text : {"", "%", "5", "0.05", "-5%", "101%", "100.5%", "5,5%", "1.234%", "1e1%", "5%%", "1.-5%"})
        EXPECT_EQ(parse_slowdown(text), std::nullopt) << text;
}

TEST(AllowedSlowdown, IsTheJobsOwnThenItsQosThenItsPartitionAndNeverOverTheSitesMost) {
    const std::map<std::string, double> partitions{{"gpu", 0.05}};
    const std::map<std::string, double> qos{{"green", 0.08}, {"urgent", 0}};
    const SiteSlowdowns site{0.1, partitions, qos};
    SlurmJob job = job_on_n1();
    OffersByNode offers{{"n1", {}}, {"n2", {}}};
    EXPECT_EQ(allowed_slowdown_of(job, offers, site), 0.05);
    job.qos = "urgent";
    EXPECT_EQ(allowed_slowdown_of(job, offers, site), 0);
    job.qos = "green";
    EXPECT_EQ(allowed_slowdown_of(job, offers, site), 0.08);
    offers["n1"].asked_slowdown = 0.5;
    EXPECT_EQ(allowed_slowdown_of(job, offers, site), 0.1);
    offers["n2"].asked_slowdown = 0;
    EXPECT_EQ(allowed_slowdown_of(job, offers, site), 0);
}

TEST(AgreeOnSlowing, LeavesSharedGpusAndHeterogeneousJobsAlone) {
    OffersByNode offers{{"n1", {}}};
    offers["n1"].has_progress = true;
    EXPECT_EQ(agree_on_slowing(job_on_n1(), offers).role, SlowingRole::tuner);
    SlurmJob job = job_on_n1();
    job.uses_mps = true;
    EXPECT_EQ(agree_on_slowing(job, offers).obstacle, notes::save_shared_device());
    job = job_on_n1();
    job.shards_by_node = {4};
    EXPECT_EQ(agree_on_slowing(job, offers).obstacle, notes::save_shared_device());
    job = job_on_n1();
    job.identity.alias = JobId{7, JobId::Kind::component, 0};
    EXPECT_EQ(agree_on_slowing(job, offers).obstacle, notes::save_heterogeneous());
}

TEST(TrialArm, IsDrawnFairlyAndIndependentlyForTheTasksOfAnArray) {
    SlurmJob job = job_on_n1();
    job.submit = noon;
    std::map<TrialArm, int> counts;
    int same_as_the_last = 0;
    TrialArm last = TrialArm::none;
    for (job.identity.raw_id = 1; job.identity.raw_id <= 10'000; ++job.identity.raw_id) {
        ++counts[trial_arm_of(job, 0.2)];
        ASSERT_EQ(trial_arm_of(job, 0), TrialArm::none);
        const TrialArm arm = trial_arm_of(job, 1);
        same_as_the_last += std::exchange(last, arm) == arm ? 1 : 0;
    }
    // Each bound is four standard deviations.
    EXPECT_NEAR(counts[TrialArm::control], 1000, 120);
    EXPECT_NEAR(counts[TrialArm::treated], 1000, 120);
    EXPECT_NEAR(same_as_the_last, 5000, 200);
}

TEST(ExtendedLimit, AddsOneAndAHalfTimesTheAllowanceInWholeMinutes) {
    EXPECT_EQ(extended_limit(1min, 0.05), 2min);
    EXPECT_EQ(extended_limit(60min, 0.05), 65min);
    EXPECT_EQ(extended_limit(24h, 0.05), 24h + 108min);
    EXPECT_EQ(extended_limit(200min, 0.1), 230min);
}

TEST(LevelsFor, FallFromOneToTheLowestAndHaveTheCeiling) {
    for (const double lowest : {0.1, 0.5, 0.83, 0.97, 0.999}) {
        for (const double allowed : {0.001, 0.02, 0.05, 0.1, 1.0}) {
            const auto levels = levels_for(ControlKind::gpu_clock, lowest, allowed);
            EXPECT_EQ(levels.front(), 1);
            EXPECT_GE(levels.back(), lowest);
            EXPECT_EQ(std::ranges::adjacent_find(levels, std::less_equal{}), levels.end());
            EXPECT_EQ(std::ranges::count(levels, 1 / (1 + allowed)), 1 / (1 + allowed) >= lowest ? 1 : 0);
        }
    }
}

}  // namespace
}  // namespace sjoule::test
