#include "carbon/planner/planner.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "carbon/planner/cleanest_start.hpp"
#include "carbon/planner/expectations.hpp"
#include "carbon/planner/recent_load.hpp"
#include "support/intensities.hpp"

namespace sjoule::test {
namespace {

using std::chrono::minutes;

class Dice {
public:
    explicit Dice(unsigned seed) : random_{seed} {}
    int operator()(int least, int most) {
        return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
    }

private:
    std::mt19937 random_;
};

// Few different values, so that there are ties; uneven slots; and gaps, which are -1 in `by_minute`.
IntensitySlots random_slots(Dice& dice, std::vector<int>& by_minute) {
    IntensitySlots slots;
    for (int left = dice(1, 20); left > 0; --left) {
        const int value = dice(0, 9) == 0 ? -1 : dice(0, 3) * 100;
        const WallTime from = midnight + minutes{by_minute.size()};
        by_minute.insert(by_minute.end(), static_cast<std::size_t>(dice(1, 40)), value);
        if (value >= 0) slots.push_back({from, midnight + minutes{by_minute.size()}, static_cast<double>(value)});
    }
    return slots;
}

TEST(CleanestStart, AgreesWithTryingEveryMinute) {
    int found = 0;
    for (unsigned seed = 0; seed < 2000; ++seed) {
        Dice dice{seed};
        std::vector<int> by_minute;
        const IntensitySeries series{random_slots(dice, by_minute)};
        const int earliest = dice(0, 60);
        const int latest = earliest + dice(0, 300);
        const int run = dice(1, 90);
        std::optional<std::pair<int, int>> best;  // The sum, and then the start.
        for (int start = earliest; start <= latest && start + run <= std::ssize(by_minute); ++start) {
            const auto first = by_minute.begin() + start;
            if (std::count(first, first + run, -1) == 0)
                lower_to(best, {{std::accumulate(first, first + run, 0), start}});
        }
        const auto chosen =
            cleanest_start(series, midnight + minutes{earliest}, midnight + minutes{latest}, minutes{run});
        ASSERT_EQ(chosen.has_value(), best.has_value()) << seed;
        if (!best) continue;
        ++found;
        EXPECT_EQ(chosen->start, midnight + minutes{best->second}) << seed;
        EXPECT_NEAR(chosen->intensity * run, best->first, 1e-6) << seed;
    }
    EXPECT_GT(found, 1000);
}

FlexibleJob hour_long(double share, double watts = 100) { return {midnight + 5h, {1h, share, watts * share}}; }

std::vector<Placement> plan(const std::vector<FlexibleJob>& jobs, const std::vector<double>& forecast,
                            const PartitionLoad& load = {}) {
    return plan_starts(jobs, load, IntensitySeries{hourly(forecast)}, midnight, {});
}

TEST(Planner, GivesTheCleanestSlotToTheJobThatDrawsMostAndTheNextToTheOther) {
    const auto placed = plan({hour_long(1, 100), hour_long(1, 400)}, {400, 400, 100, 400, 200, 400});
    EXPECT_EQ(placed[0].start, midnight + 4h);
    EXPECT_EQ(placed[1].start, midnight + 2h);
    EXPECT_EQ(placed[1].intensity, 100);
    EXPECT_EQ(placed[1].intensity_now, 400);
}

TEST(Planner, LeavesAJobAloneForASmallGainButDoesNotGiveUpAWaitForOne) {
    EXPECT_EQ(plan({hour_long(0.1)}, {400, 396, 400})[0].state, PlanState::small_gain);
    FlexibleJob waiting = hour_long(0.1);
    waiting.planned = midnight + 1h;
    EXPECT_EQ(plan({waiting}, {400, 396, 395})[0].start, midnight + 1h);
    EXPECT_EQ(plan({waiting}, {400, 396, 300})[0].start, midnight + 2h);
}

TEST(Planner, LeavesAJobAloneOnAFullCluster) {
    const std::vector<double> forecast{400, 400, 100, 400, 400, 400};
    EXPECT_EQ(plan({hour_long(0.1)}, forecast, {{}, 0.95, 0})[0].state, PlanState::no_room);
    EXPECT_EQ(plan({hour_long(0.1)}, forecast, {{}, 0, 8 * 3600})[0].state, PlanState::no_room);
    EXPECT_EQ(plan({hour_long(0.1)}, forecast, {{}, 0, 0, 0.85})[0].state, PlanState::no_room);
    EXPECT_EQ(plan({hour_long(0.1)}, forecast, {{{1, midnight + 9h}}, 0, 0})[0].state, PlanState::no_room);
    EXPECT_EQ(plan({hour_long(0.1)}, forecast, {{{1, midnight + 1h}}, 0.5, 0})[0].start, midnight + 2h);
}

// The state of a job after three days of that load. It could save three quarters of its carbon.
PlanState state_after(const LoadSample& sample) {
    RecentLoad recent;
    PartitionLoad load;
    for (WallTime now = midnight - 72h; now <= midnight; now += 1h) recent.observe(sample, now, load);
    return plan({hour_long(0.1)}, {400, 400, 100, 400}, load)[0].state;
}

TEST(Planner, DoesNotTakeAPartitionThatIsEmptiedForAWideJobForAQuietOne) {
    EXPECT_EQ(state_after({.running = 0.6, .queued = 1}), PlanState::no_room);
    EXPECT_EQ(state_after({.running = 0.6, .queued = 0.1}), PlanState::waiting);
}

TEST(Planner, DoesNotTakeAFewQuietDaysOfAFullPartitionForRoom) {
    EXPECT_EQ(state_after({.running = 0.3, .past = 0.9}), PlanState::no_room);
    EXPECT_EQ(state_after({.running = 0.3, .past = 0.6}), PlanState::waiting);
}

TEST(PastWork, IsTheShareOfWhatWasHeldMostOverOneToFourteenDays) {
    const PastWork work{10 * 86400, 6 * 86400, 7 * 86400, midnight};
    PartitionSize size{.nodes = 2, .cpus = 10, .gpus = 2};
    EXPECT_DOUBLE_EQ(work.share_of(size, midnight + 4 * 24h), 0.75);
    EXPECT_DOUBLE_EQ(work.share_of(size, midnight + 1h), 3);
    size.whole_nodes = true;
    EXPECT_DOUBLE_EQ(work.share_of(size, midnight + 30 * 24h), 0.25);
    EXPECT_EQ(PastWork{}.share_of(size, midnight), 0);
}

TEST(Planner, FollowsAnotherJobOntoItsNodesRatherThanWakeThemAgain) {
    const auto start = [](const std::vector<double>& forecast, std::optional<double> awake_share) {
        const PartitionLoad load{.running = {{0.5, midnight + 2h}}, .awake_share = awake_share};
        return plan({hour_long(0.5)}, forecast, load)[0].start;
    };
    EXPECT_EQ(start({400, 400, 101, 400, 100, 400}, std::nullopt), midnight + 4h);
    EXPECT_EQ(start({400, 400, 101, 400, 100, 400}, 0.5), midnight + 2h);
    EXPECT_EQ(start({400, 400, 110, 400, 100, 400}, 0.5), midnight + 4h);
    // It does not wait for electricity that is no cleaner.
    EXPECT_EQ(start({100, 400, 100, 400, 400, 400}, 0.5), midnight);
}

TEST(RecentLoad, KnowsForThreeDaysThatSlurmPowersNodesDown) {
    RecentLoad recent;
    const auto awake_share = [&](double off, WallTime now) {
        PartitionLoad load;
        recent.observe({.off = off}, now, load);
        return load.awake_share;
    };
    EXPECT_EQ(awake_share(0, midnight), std::nullopt);
    EXPECT_EQ(awake_share(0.25, midnight + 1h), 0.75);
    EXPECT_EQ(awake_share(0, midnight + 72h), 1);
    EXPECT_EQ(awake_share(0, midnight + 74h), std::nullopt);
}

TEST(Planner, PlansNothingWithoutAForecastForNowOrBeyondAGap) {
    EXPECT_EQ(plan({hour_long(0.1)}, {-1, 400, 100})[0].state, PlanState::no_forecast);
    EXPECT_EQ(plan({hour_long(0.1)}, {400, 400, -1, 100})[0].state, PlanState::small_gain);
}

TEST(Planner, KeepsEveryAllowanceAndThePartitionsCapacity) {
    int waiting = 0;
    for (unsigned seed = 0; seed < 300; ++seed) {
        Dice dice{seed};
        std::vector<double> forecast(30);
        for (double& value : forecast) value = dice(50, 500);
        std::vector<FlexibleJob> jobs(static_cast<std::size_t>(dice(1, 40)));
        for (FlexibleJob& job : jobs)
            job = {midnight + minutes{dice(0, 1440)}, {15min * dice(1, 16), dice(1, 60) / 100.0, 1.0 * dice(1, 500)}};
        const double usual = dice(0, 4) / 10.0;
        const auto placed = plan(jobs, forecast, {{}, usual, 0});
        std::map<WallTime, double> taken;
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            EXPECT_LE(placed[i].start, jobs[i].latest) << seed;
            if (placed[i].state != PlanState::waiting) continue;
            ++waiting;
            EXPECT_GT(placed[i].start, midnight) << seed;
            for (WallTime at = placed[i].start; at < placed[i].start + jobs[i].demand.run; at += 15min) {
                EXPECT_LE(taken[at] += jobs[i].demand.share, 1 - usual + 1e-6) << seed;
            }
        }
    }
    EXPECT_GT(waiting, 1000);
}

TEST(Expectations, ComeFromTheUsersJobsOfThatNameThenFromAnyOfTheirs) {
    Expectations expectations;
    expectations.learn({"ada", "train", 86400, 8, 2}, 7200, 7200 * 600);
    expectations.learn({"ada", "plot", 86400, 8, 1}, 60, 60 * 60);
    const ExpectedDemand same = expectations.demand({"ada", "train", 86400, 8, 4}, 0.5, 1);
    EXPECT_EQ(same.run, 2h);
    EXPECT_DOUBLE_EQ(same.watts, 1200);
    // Half of her jobs end at once, so on average half the room is needed.
    const ExpectedDemand other = expectations.demand({"ada", "new", 86400, 8, 1}, 0.5, 1);
    EXPECT_NEAR(to_seconds(other.run), 7140, 5);
    EXPECT_NEAR(other.share, 0.25, 0.01);
    const ExpectedDemand stranger = expectations.demand({"lin", "train", 600, 8, 0}, 0.5, 48);
    EXPECT_EQ(stranger.run, 10min);
    EXPECT_EQ(stranger.watts, 48);
}

}  // namespace
}  // namespace sjoule::test
