#include "saving/tuner/tuner.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "support/slowed_job.hpp"

namespace sjoule {
namespace {

constexpr double four_hours = 4 * 3600;
// Level 3 saves most within 5%: it takes 3% longer, and saves 12.4%.
const Curve gentle_curve{{1, 1, 400},      {0.9, 1.005, 380}, {0.8, 1.015, 360},
                         {0.7, 1.03, 340}, {0.6, 1.2, 320},   {0.5, 1.8, 300}};
const Curve steep_curve{{1, 1, 400},      {0.9, 1.12, 380}, {0.8, 1.3, 360},
                        {0.7, 1.55, 340}, {0.6, 1.9, 320},  {0.5, 2.5, 300}};

JobOutcome tuned(const SlowedJob& job, std::uint64_t seed = 1, std::optional<double> learned = {}) {
    return JobReplay{job, seed}.run({0.05, levels_of(job.parts[0].curve), false, learned});
}

std::ptrdiff_t steps_until(const JobOutcome& outcome, std::size_t level) {
    return std::ranges::find_if(outcome.levels, [&](std::size_t each) { return each >= level; }) -
           outcome.levels.begin();
}

TEST(Tuner, FindsTheLevelThatSavesMostWithinTheAllowance) {
    const JobOutcome outcome = tuned({.parts = {{gentle_curve, four_hours}}});
    EXPECT_EQ(outcome.best_level, 0.7);
    EXPECT_GT(outcome.saved(), 0.09);
    EXPECT_LE(outcome.worst_slowdown, 0.05);
}

TEST(Tuner, LowersWithinTenShortStepsIfTheNoiseIsSmall) {
    for (const double interval : {1.0, 2.0}) {
        const JobOutcome outcome = tuned(
            {.parts = {{gentle_curve, 60}}, .interval_seconds = interval, .noise = 0.005, .work_between_marks = 0.047});
        EXPECT_LE(steps_until(outcome, 1), 6);
        EXPECT_GT(outcome.saved(), 0.03);
        EXPECT_LE(outcome.worst_slowdown, 0.05);
    }
}

TEST(Tuner, ReturnsToFullSpeedIfLoweringCostsEnergy) {
    const JobOutcome outcome = tuned({.parts = {{steep_curve, four_hours}}});
    EXPECT_LT(outcome.lowered_share(), 0.05);
    EXPECT_EQ(outcome.best_level, 1);
}

TEST(Tuner, ReturnsToFullSpeedIfLoweringChangesNothing) {
    Curve flat = gentle_curve;
    for (Setting& setting : flat) setting = {setting.level, 1, 400};
    const JobOutcome outcome = tuned({.parts = {{flat, four_hours}}, .noise = 0.005});
    EXPECT_EQ(outcome.lowered_share(60), 0);
    EXPECT_EQ(outcome.best_level, 1);
}

TEST(Tuner, NeverLowersAJobWithoutMarks) {
    const JobOutcome outcome = tuned({.parts = {{gentle_curve, 3600, 0}}});
    EXPECT_EQ(outcome.lowered_share(), 0);
    EXPECT_EQ(outcome.estimate, TunedEstimate{.tuned = 1h});
    EXPECT_FALSE(outcome.best_level);
}

TEST(Tuner, ReturnsToFullSpeedWhenTheMarksStop) {
    const JobOutcome outcome = tuned({.parts = {{gentle_curve, 3600}, {steep_curve, 3600, 0}}});
    EXPECT_GT(outcome.lowered_share(), 0.2);
    EXPECT_EQ(outcome.lowered_share(65), 0);
    EXPECT_LE(outcome.worst_slowdown, 0.05);
}

TEST(Tuner, WaitsForMarksThatAreRarerThanItsSteps) {
    const JobOutcome outcome = tuned({.parts = {{gentle_curve, 3 * four_hours}}, .work_between_marks = 290});
    EXPECT_GT(outcome.saved(), 0.07);
    EXPECT_LE(outcome.worst_slowdown, 0.05);
}

TEST(Tuner, NoticesAnUnmarkedPhaseThatIsSlowedMore) {
    const JobOutcome outcome = tuned({.parts = {{gentle_curve, 7200}, {steep_curve, 7200}}});
    EXPECT_LT(outcome.lowered_share(130), 0.1);
    EXPECT_LE(outcome.worst_slowdown, 0.05);
}

// At level 3, the second part has the speed and the power of the first.
TEST(Tuner, NoticesARiseOfFullSpeedThatALoweredLevelHides) {
    Curve hiding = gentle_curve;
    for (std::size_t i = 1; i < hiding.size(); ++i) hiding[i].relative_time *= 1.2;
    const JobOutcome outcome = tuned({.parts = {{gentle_curve, 7200}, {hiding, four_hours, 1.2}}, .noise = 0.01});
    EXPECT_LT(outcome.lowered_share(160), 0.1);
    EXPECT_LE(outcome.slowdown(), 0.05);
}

TEST(Tuner, RemembersAMarkedPhaseThatComesBack) {
    SlowedJob returning;
    for (std::size_t i = 0; i < 24; ++i) returning.parts.push_back({gentle_curve, 600, i % 2 == 0 ? 1.0 : 3.0, i % 2});
    SlowedJob always_new = returning;
    for (std::size_t i = 0; i < always_new.parts.size(); ++i) always_new.parts[i].phase = i;
    EXPECT_GT(tuned(returning).saved(), tuned(always_new).saved() + 0.02);
    EXPECT_LE(tuned(always_new).worst_slowdown, 0.05);
}

TEST(Tuner, ReachesALearnedLevelSoonerAndSurvivesAWrongOne) {
    const SlowedJob job{.parts = {{ModelDevice{.clock_bound_share = 0.1}.curve(true, 16, 0.55), 3600}}, .noise = 0.005};
    const auto steps = [&](std::optional<double> learned) {
        return steps_until(JobReplay{job, 1}.run({0.1, levels_of(job.parts[0].curve), true, learned}), 10);
    };
    EXPECT_LT(steps(0.7), steps({}));
    EXPECT_LE(tuned({.parts = {{steep_curve, 3600}}}, 1, 0.5).worst_slowdown, 0.05);
}

TEST(Tuner, GoesOnSavingForThirtyDays) {
    const JobOutcome outcome = tuned({.parts = {{gentle_curve, 30 * 6 * four_hours}}});
    EXPECT_GT(outcome.saved(), 0.11);
    EXPECT_LE(outcome.worst_slowdown, 0.05);
    EXPECT_NEAR(outcome.estimate.added_seconds / outcome.work, outcome.slowdown(), 0.005);
}

TunerReading steady_reading(int minute, std::size_t level) {
    const Duration at = minute * 1min;
    return {at, minute * 6000.0, level, ProgressMark{at - 1min, minute - 1.0}, ProgressMark{at, minute * 1.0}, 2};
}

TEST(Tuner, CountsTheLevelThatWasInForceAndNotTheOneThatItAskedFor) {
    Tuner ignored{{0.05, {1, 0.9}, true, {}}};
    std::size_t asked = 0;
    for (int minute = 1; minute <= 20; ++minute) asked = ignored.step(steady_reading(minute, 0));
    EXPECT_EQ(asked, 1U);
    EXPECT_EQ(ignored.estimate(), TunedEstimate{.tuned = 20min});

    // Ten minutes at half the clock may have added five, which take 95 more minutes to earn.
    Tuner forced{{0.05, {1, 0.9, 0.5}, true, {}}};
    for (int minute = 1; minute <= 100; ++minute)
        EXPECT_EQ(forced.step(steady_reading(minute, minute <= 10 ? 2 : 0)), 0U) << minute;
}

TEST(Tuner, StaysAtFullSpeedWithoutAnAllowanceOrALowerLevel) {
    for (const TunerSetup& setup :
         {TunerSetup{0, {1, 0.9}, true, {}}, TunerSetup{0.05, {1}, true, {}}, TunerSetup{0.05, {}, true, {}}}) {
        Tuner tuner{setup};
        for (int minute = 1; minute <= 20; ++minute) EXPECT_EQ(tuner.step(steady_reading(minute, 0)), 0U);
    }
}

// A user's program chooses the counts.
TEST(Tuner, GivesALevelAndFiniteEstimatesForAnyReadings) {
    constexpr std::array odd_counts{0.0,
                                    -1.0,
                                    1e-300,
                                    1e308,
                                    -1e308,
                                    std::numeric_limits<double>::infinity(),
                                    std::numeric_limits<double>::quiet_NaN()};
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        SeededNoise noise{seed};
        const auto below = [&](double count) { return static_cast<std::size_t>(noise.uniform() * count); };
        Tuner tuner{{0.1, levels_of(gentle_curve), seed % 2 == 0, noise.uniform()}};
        std::size_t level = 0;
        double units = 0;
        for (int minute = 1; minute < 150; ++minute) {
            TunerReading reading =
                steady_reading(below(30) == 0 ? minute / 2 : minute, below(9) == 0 ? below(9) : level);
            reading.first_mark->units = units;
            units += below(20) == 0 ? std::pow(10, 40 * noise.uniform() - 30) : 1 + units / 100;
            reading.last_mark->units = below(15) == 0 ? odd_counts[below(odd_counts.size())] : units;
            if (below(20) == 0) reading.first_mark->units = odd_counts[below(odd_counts.size())];
            if (below(20) == 0) reading.last_mark.reset();
            if (below(40) == 0) reading.phase = below(40);
            level = tuner.step(reading);
            const TunedEstimate now = tuner.estimate();
            ASSERT_LT(level, gentle_curve.size());
            ASSERT_TRUE(std::isfinite(now.added_seconds + now.saved_joules + std::sqrt(now.added_seconds_variance) +
                                      std::sqrt(now.saved_joules_variance)))
                << "seed " << seed << ", minute " << minute;
        }
    }
}

TEST(Tuner, KeepsItsBoundAndItsIntervalsOnRandomDevices) {
    constexpr int runs = 300;
    int ever_over = 0;
    int seconds_covered = 0;
    int joules_covered = 0;
    double saved = 0;
    for (std::uint64_t seed = 0; seed < runs; ++seed) {
        SeededNoise noise{~seed};
        const bool is_clock = seed % 2 == 0;
        const double bound = 0.02 + 0.1 * noise.uniform();
        const Curve curve = ModelDevice::drawn(noise).curve(is_clock, 12, 0.45);
        const SlowedJob job{.parts = {{curve, four_hours * (0.1 + noise.uniform())}}, .noise = 0.06 * noise.uniform()};
        const JobOutcome outcome = JobReplay{job, seed}.run({bound, levels_of(curve), is_clock, {}});
        const TunedEstimate& estimate = outcome.estimate;
        const auto covers = [](double error, double variance) {
            return error * error <= 3.84 * variance + 1e-6 ? 1 : 0;
        };
        ever_over += outcome.worst_slowdown > bound ? 1 : 0;
        seconds_covered +=
            covers(outcome.seconds - outcome.work - estimate.added_seconds, estimate.added_seconds_variance);
        joules_covered +=
            covers(outcome.full_speed_joules - outcome.joules - estimate.saved_joules, estimate.saved_joules_variance);
        saved += outcome.saved() / runs;
    }
    EXPECT_LE(ever_over, runs / 50);
    EXPECT_GT(saved, 0.05);
    // Intervals that always hold are too wide.
    EXPECT_NEAR(seconds_covered, 0.95 * runs, 0.04 * runs);
    EXPECT_NEAR(joules_covered, 0.95 * runs, 0.04 * runs);
}

}  // namespace
}  // namespace sjoule
