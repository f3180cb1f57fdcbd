#include "carbon/sources/request_schedule.hpp"

#include <gtest/gtest.h>

#include "support/intensities.hpp"

namespace sjoule::test {
namespace {

using Kind = GridQuestion::Kind;
using std::chrono::days;

const GridService& neso() {
    CarbonSettings carbon;
    carbon.provider = "neso";
    return *service_of(carbon);
}

// What is asked in that time, at a round each 20 s.
std::vector<GridQuestion> asked(RequestSchedule& schedule, std::chrono::minutes length,
                                std::optional<WallTime> earliest_job,
                                const std::function<std::optional<GridFailure>(Kind)>& failure = {}) {
    std::vector<GridQuestion> questions;
    for (WallTime now = midnight; now < midnight + length; now += 20s) {
        const auto question = schedule.next(now, earliest_job);
        if (!question) continue;
        questions.push_back(*question);
        const auto failed = failure ? failure(question->kind) : std::nullopt;
        failed ? schedule.failed(*question, *failed, now) : schedule.answered(*question, now);
    }
    return questions;
}

auto count(const std::vector<GridQuestion>& questions, Kind kind) {
    return std::count_if(questions.begin(), questions.end(), [&](const auto& each) { return each.kind == kind; });
}

TEST(RequestSchedule, AreTwoRequestsInEachRefresh) {
    RequestSchedule schedule{neso(), 30min, {midnight, midnight}};
    EXPECT_EQ(asked(schedule, 24h, midnight).size(), 96);
}

TEST(RequestSchedule, GoBackToTheEarliestJobInPeriodsThatTheServiceTakes) {
    RequestSchedule schedule{neso(), 30min, {midnight, midnight}};
    WallTime reached = midnight - 23h + 20s;
    for (const auto& [kind, from, to] : asked(schedule, 10min, midnight - days{60})) {
        if (kind != Kind::past) continue;
        EXPECT_EQ(std::exchange(reached, from), to);
        EXPECT_LE(to - from, days{13});
        EXPECT_FALSE(from < utc("2026-01-01") && utc("2026-01-01") < to);
    }
    EXPECT_LE(reached, midnight - days{60});
    EXPECT_GT(reached, midnight - days{73});
}

TEST(RequestSchedule, FillTheTimeForWhichTheHubWasAway) {
    RequestSchedule schedule{neso(), 30min, {midnight - days{90}, midnight - days{50}}};
    WallTime reached = midnight - days{50};
    for (const auto& [kind, from, to] : asked(schedule, 10min, {})) {
        if (kind == Kind::past) {
            EXPECT_LE(from, std::exchange(reached, to));
        }
    }
    EXPECT_GE(reached, midnight);
}

TEST(RequestSchedule, BackOffFromAForecastThatFailsAndStillFetchTheLastDay) {
    RequestSchedule schedule{neso(), 30min, {midnight, midnight}};
    const auto questions = asked(schedule, 3h, {}, [](Kind kind) {
        return kind == Kind::forecast ? std::optional{GridFailure{"403"}} : std::nullopt;
    });
    // After 0, 1, 3, 7, 15, 31, 63 and 123 minutes.
    EXPECT_EQ(count(questions, Kind::forecast), 8);
    EXPECT_EQ(count(questions, Kind::last_day), 6);
}

TEST(RequestSchedule, AllPauseWhenTheServiceAsksForThat) {
    RequestSchedule schedule{neso(), 30min, {midnight, midnight}};
    EXPECT_EQ(asked(schedule, 119min, midnight - days{60}, [](Kind) { return GridFailure{"429", 2h}; }).size(), 1);
}

TEST(RequestSchedule, GoPastADayOnWhichTheServiceAlwaysFails) {
    RequestSchedule schedule{neso(), 30min, {midnight, midnight}};
    const WallTime bad = midnight - days{20};
    Duration given_up{};
    for (WallTime now = midnight; now < midnight + 3h; now += 20s) {
        const auto question = schedule.next(now, midnight - days{60});
        if (!question) continue;
        const WallTime before = schedule.fetched().since;
        if (question->kind == Kind::past && question->from <= bad && bad < question->to) {
            schedule.failed(*question, {"500", {}, 500}, now);
            given_up += before - schedule.fetched().since;
        } else {
            schedule.answered(*question, now);
        }
    }
    EXPECT_LE(schedule.fetched().since, midnight - days{60});
    EXPECT_EQ(given_up, 24h);
}

TEST(RequestSchedule, GiveUpNoDayWhileTheWholeServiceFails) {
    RequestSchedule schedule{neso(), 30min, {midnight, midnight}};
    asked(schedule, 12h, midnight - days{60}, [](Kind) { return GridFailure{"500", {}, 500}; });
    EXPECT_EQ(schedule.fetched().since, midnight);
}

}  // namespace
}  // namespace sjoule::test
