#include "core/model/notes.hpp"
#include "jobs/merge/summaries.hpp"
#include "support/slowed_parts.hpp"

namespace sjoule::test {
namespace {

TEST(MergeSaving, AJobThatAcceptedNoSlowdownHasNoFigures) {
    const SavingFigures saving = job_of_parts({part("n1")}).saving;
    EXPECT_FALSE(saving.allowed_slowdown || saving.method || saving.joules || saving.quality || saving.trial);
}

TEST(MergeSaving, TheTunerOnOneNodeGivesMeasuredFigures) {
    const Job job = job_of_parts({tuned_part("n1")});
    EXPECT_EQ(job.saving.method, SavingMethod::tuner);
    EXPECT_EQ(job.saving.slowdown, 0.04);          // 40 s over 1,000 s.
    EXPECT_EQ(job.saving.slowdown_error, 0.0102);  // From 30.2 / 1,009.8 to 49.8 / 990.2.
    EXPECT_EQ(job.saving.slowdown_bound, std::nullopt);
    EXPECT_EQ(job.saving.joules, 36'000);
    EXPECT_EQ(job.saving.joules_error, 3920);
    EXPECT_EQ(job.saving.quality, SavingQuality::measured);
    EXPECT_EQ(job.saving.control, ControlKind::gpu_clock);
    EXPECT_EQ(job.saving.best_level, 0.85);
    EXPECT_EQ(job.saving.limit_extension_seconds, 120);
    EXPECT_EQ(job.time.limit_seconds, 7320);
}

TEST(MergeSaving, NothingWasChangedIfNoLevelWasLowered) {
    NodeUsage usage = tuned_part("n1");
    usage.saving->lowered = {};
    const SavingFigures saving = job_of_parts({usage}).saving;
    EXPECT_EQ(saving.method, SavingMethod::none);
    EXPECT_EQ(saving.slowdown, 0);
    EXPECT_EQ(saving.joules, 0);
    EXPECT_EQ(saving.control, std::nullopt);
}

TEST(MergeSaving, ADeviceMayHaveStayedLoweredWhileItsAgentWasAway) {
    for (const bool was_restarted : {true, false}) {
        const auto with_gap = [&](NodeUsage usage) {
            if (was_restarted) usage.notes.push_back(notes::agent_down());
            usage.ended = was_restarted;
            return job_of_parts({usage}).saving;
        };
        const SavingFigures ceiling = with_gap(part_under_ceiling("n1"));
        EXPECT_EQ(ceiling.slowdown_bound, ceiling.allowed_slowdown);
        const SavingFigures tuned = with_gap(tuned_part("n1"));
        EXPECT_EQ(tuned.method, SavingMethod::tuner);
        EXPECT_FALSE(tuned.slowdown || tuned.slowdown_bound || tuned.joules);
    }
}

TEST(MergeSaving, ACeilingGivesOnlyABound) {
    const SavingFigures saving = job_of_parts({part_under_ceiling("n1"), part_under_ceiling("n2")}).saving;
    EXPECT_EQ(saving.method, SavingMethod::ceiling);
    EXPECT_EQ(saving.slowdown_bound, 0.04);
    EXPECT_FALSE(saving.slowdown || saving.joules || saving.joules_error);
    EXPECT_EQ(saving.quality, SavingQuality::unknown);
}

TEST(MergeSaving, ACeilingAndThenTheTunerGiveABoundAndTheTunersJoules) {
    NodeUsage usage = tuned_part("n1");
    usage.saving->under_ceiling = 42s;
    usage.saving->most_added_by_ceiling = 2s;
    const SavingFigures saving = job_of_parts({usage}).saving;
    EXPECT_EQ(saving.method, SavingMethod::tuner);
    EXPECT_EQ(saving.slowdown, std::nullopt);
    EXPECT_EQ(saving.slowdown_bound, 0.0524);  // 51.8 s over 988.2 s.
    EXPECT_EQ(saving.joules, 36'000);
    EXPECT_EQ(saving.quality, SavingQuality::estimated);
}

TEST(MergeSaving, SeveralNodesAreScaledByTheirEnergy) {
    NodeUsage larger = following_part("n2");
    larger.energy.charge(Part::gpu, Quality::measured, joules(0), joules(520'000));
    larger.saving->allowed_slowdown = 0.045;
    const SavingFigures saving = job_of_parts({tuned_part("n1"), larger}).saving;
    EXPECT_EQ(saving.allowed_slowdown, 0.045);
    EXPECT_EQ(saving.slowdown, 0.04);
    EXPECT_EQ(saving.joules, 108'000);
    EXPECT_EQ(saving.joules_error, 11'760);
    EXPECT_EQ(saving.quality, SavingQuality::estimated);
}

TEST(MergeSaving, TheStretchesOfTwoTunersAddUp) {
    std::vector parts{tuned_part("n1"), tuned_part("n2")};
    parts[0].saving->estimate = {400s, 15, 9, 10'000, 9e4};
    parts[1].saving->estimate = {600s, 25, 16, 20'000, 16e4};
    parts[1].saving->best_level = 0.9;
    const SavingFigures saving = job_of_parts(parts).saving;
    EXPECT_EQ(saving.slowdown, 0.04);
    EXPECT_EQ(saving.joules, 60'000);
    EXPECT_EQ(saving.joules_error, 1960);
    EXPECT_EQ(saving.best_level, 0.9);
}

TEST(MergeSaving, JoulesAreUnknownUnlessEveryNodeIsKnownToHaveFollowed) {
    NodeUsage late = following_part("n2");
    late.saving->lowered = 400s;
    NodeUsage without = unslowed_part("n2");
    without.saving.reset();
    for (const Job& job : {job_of_parts({tuned_part("n1"), late}), job_of_parts({tuned_part("n1"), without}),
                           job_of_parts({tuned_part("n1")}, "n[1-2]")}) {
        EXPECT_EQ(job.saving.slowdown, 0.04);
        EXPECT_EQ(job.saving.joules, std::nullopt);
        EXPECT_EQ(job.saving.quality, SavingQuality::unknown);
    }
}

TEST(MergeSaving, NothingIsKnownWithoutAWholeAccountFromTheTuner) {
    NodeUsage cut_short = tuned_part("n1");
    cut_short.saving->estimate->tuned = 300s;
    NodeUsage damaged = tuned_part("n1");
    damaged.saving->estimate = {1000s, NAN, -1, INFINITY, -1};
    for (const Job& job :
         {job_of_parts({following_part("n2")}, "n[1-2]"), job_of_parts({cut_short}), job_of_parts({damaged})}) {
        EXPECT_EQ(job.saving.method, SavingMethod::tuner);
        EXPECT_FALSE(job.saving.slowdown || job.saving.slowdown_bound || job.saving.joules);
    }
}

TEST(MergeSaving, AnUnmeteredRestOfTheNodeIsChargedForTheAddedTime) {
    NodeUsage usage = tuned_part("n1");
    usage.energy = {};
    usage.energy.charge(Part::gpu, Quality::measured, joules(52'000), joules(364'000));
    usage.energy.covered = 1040s;
    const SavingFigures saving = job_of_parts({usage}).saving;
    EXPECT_EQ(saving.joules, 31'200);  // 30% of 400 W for 40 s is 4,800 J.
    EXPECT_EQ(saving.joules_error, 6198);
    EXPECT_EQ(saving.quality, SavingQuality::estimated);
}

TEST(MergeSaving, AModelledPartMakesItAnEstimate) {
    NodeUsage usage = tuned_part("n1");
    usage.energy.charge(Part::cpu, Quality::estimated, joules(50'000), joules(0));
    EXPECT_EQ(job_of_parts({usage}).saving.quality, SavingQuality::estimated);
}

TEST(MergeSaving, EachObstacleIsNotedOnceAndANodesOwnCauseComesFirst) {
    std::vector parts{unslowed_part("n1"), unslowed_part("n2"), unslowed_part("n3")};
    parts[0].saving->obstacle = notes::save_other_node("n2 cannot be");
    parts[1].saving->obstacle = notes::save_no_control("a");
    parts[2].saving->obstacle = notes::save_no_control("b");
    EXPECT_EQ(job_of_parts(parts, "n[1-3]").notes, std::vector{notes::save_no_control("a")});
    EXPECT_EQ(job_of_parts({parts[0]}).notes, std::vector{notes::save_other_node("n2 cannot be")});
}

TEST(MergeSaving, OurSlowingIsNeitherWasteNorUnderTheThreshold) {
    const auto with_gpu = [](NodeUsage usage, std::int64_t watts, Duration busy) {
        GpuUsage& gpu = usage.gpus.emplace_back();
        usage.gpu_count = 1;
        gpu.idle_watts = 50;
        gpu.energy = joules(watts * 1040);
        gpu.metered = gpu.watched = 1040s;
        gpu.busy = busy;
        return job_of_parts({usage});
    };
    EXPECT_EQ(with_gpu(unslowed_part("n1"), 95, 520s).waste.joules, 78'000);
    EXPECT_NEAR(with_gpu(part_under_ceiling("n1"), 95, 520s).waste.joules.value(), 75'000, 1);
    EXPECT_EQ(with_gpu(unslowed_part("n1"), 54, 1040s).waste.joules, 156'000);
    EXPECT_EQ(with_gpu(tuned_part("n1"), 54, 1040s).waste.joules, 0);
    EXPECT_EQ(summarise(with_gpu(unslowed_part("n1"), 95, 1040s), {}).gpus_under_threshold, 1);
    EXPECT_EQ(summarise(with_gpu(part_under_ceiling("n1"), 95, 1040s), {}).gpus_under_threshold, 0);
    EXPECT_EQ(summarise(with_gpu(part_under_ceiling("n1"), 60, 1040s), {}).gpus_under_threshold, 1);
}

}  // namespace
}  // namespace sjoule::test
