#include <map>

#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

using Minutes = std::map<std::string, std::int64_t>;

Minutes minutes_by(CalendarUnit unit, const TimeSpan& span, const TimeZone& zone = {}) {
    Calendar calendar{zone};
    Minutes minutes;
    for (const auto& [key, share] : calendar.divide(span, unit)) {
        const auto length = std::llround(share * to_seconds(span.to - span.from) / 60);
        EXPECT_TRUE(minutes.emplace(calendar_label(unit, key), length).second) << "met twice: " << key;
    }
    return minutes;
}

TEST(Calendar, CutsAtTheHoursOfAHalfHourZone) {
    EXPECT_EQ(minutes_by(CalendarUnit::hour, {at("2026-01-05T18:00Z"), at("2026-01-05T19:10Z")}, {19'800, {}}),
              (Minutes{{"23", 30}, {"0", 40}}));
}

TEST(Calendar, SkipsAnHourInSpringAndRepeatsOneInAutumn) {
    EXPECT_EQ(minutes_by(CalendarUnit::hour, {at("2026-03-29T00:00Z"), at("2026-03-29T02:00Z")}, berlin()),
              (Minutes{{"1", 60}, {"3", 60}}));
    EXPECT_EQ(minutes_by(CalendarUnit::hour, {at("2026-10-25T00:00Z"), at("2026-10-25T02:30Z")}, berlin()),
              (Minutes{{"2", 120}, {"3", 30}}));
}

TEST(Calendar, StartsMonthsAndWeeksOnTheLocalClock) {
    const TimeSpan span{at("2026-05-31T21:00Z"), at("2026-05-31T22:20Z")};
    EXPECT_EQ(minutes_by(CalendarUnit::month, span, berlin()), (Minutes{{"2026-05", 60}, {"2026-06", 20}}));
    EXPECT_EQ(minutes_by(CalendarUnit::weekday, span, berlin()), (Minutes{{"Sunday", 60}, {"Monday", 20}}));
    EXPECT_EQ(minutes_by(CalendarUnit::week, span, berlin()), (Minutes{{"2026-05-25", 60}, {"2026-06-01", 20}}));
}

TEST(Calendar, PlacesTimesBefore1970OnTheLocalClock) {
    const TimeSpan span{at("1970-01-01T04:00Z"), at("1970-01-01T05:30Z")};
    EXPECT_EQ(minutes_by(CalendarUnit::year, span, {-18'000, {}}), (Minutes{{"1969", 60}, {"1970", 30}}));
    EXPECT_EQ(minutes_by(CalendarUnit::hour, span, {-18'000, {}}), (Minutes{{"23", 60}, {"0", 30}}));
}

TEST(Calendar, AgreesWithReadingTheClockEveryHalfHour) {
    const TimeZone lord_howe{39'600, {{unix_at("2026-04-04T15:00Z"), 37'800}, {unix_at("2026-10-03T15:30Z"), 39'600}}};
    std::mt19937 random{1};
    for (int round = 0; round < 12; ++round) {
        const WallTime from = at("2026-03-20") + 30min * static_cast<int>(random() % 900);
        const TimeSpan span{from, from + 30min * static_cast<int>(1 + random() % 11'000)};
        std::map<CalendarUnit, Minutes> expected;
        for (WallTime time = span.from; time < span.to; time += 30min) {
            const auto local = time + 1s * lord_howe.offset_at(time.time_since_epoch() / 1s);
            const std::chrono::weekday day{std::chrono::floor<std::chrono::days>(local)};
            expected[CalendarUnit::hour][std::to_string(local.time_since_epoch() / 1h % 24)] += 30;
            expected[CalendarUnit::weekday][calendar_label(CalendarUnit::weekday, day.iso_encoding() - 1)] += 30;
            expected[CalendarUnit::day][format_timestamp(local).substr(0, 10)] += 30;
            expected[CalendarUnit::month][format_timestamp(local).substr(0, 7)] += 30;
        }
        for (const auto& [unit, minutes] : expected) EXPECT_EQ(minutes_by(unit, span, lord_howe), minutes);
    }
}

}  // namespace
}  // namespace sjoule::test::history
