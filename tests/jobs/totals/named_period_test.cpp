#include "jobs/totals/named_period.hpp"

#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

TEST(NamedPeriod, FollowsTheCalendarOfTheZone) {
    // It is already April in Berlin, whose clocks went forward in March.
    const auto in_berlin = [](const char* name) { return named_period(name, berlin(), at("2026-03-31T22:30Z")); };
    EXPECT_EQ(in_berlin("this-month"), (Period{at("2026-03-31T22:00Z"), {}}));
    EXPECT_EQ(in_berlin("last-month"), (Period{at("2026-02-28T23:00Z"), at("2026-03-31T22:00Z")}));
    EXPECT_EQ(in_berlin("2026-03"), in_berlin("last-month"));
    EXPECT_EQ(in_berlin("this-year"), (Period{at("2025-12-31T23:00Z"), {}}));
    EXPECT_EQ(in_berlin("last-year"), (Period{at("2024-12-31T23:00Z"), at("2025-12-31T23:00Z")}));
    EXPECT_EQ(in_berlin("2025"), in_berlin("last-year"));
    EXPECT_EQ(in_berlin("7d"), (Period{at("2026-03-24T22:30Z"), {}}));
    EXPECT_EQ(in_berlin("all"), Period{});
}

TEST(NamedPeriod, LastMonthInJanuaryIsDecember) {
    EXPECT_EQ(named_period("last-month", {}, at("2026-01-31")), (Period{at("2025-12-01"), at("2026-01-01")}));
}

TEST(NamedPeriod, RefusesWhatSlurmWouldReadAsMinutesOrDays) {
    for (const char* name : {"", "30", "1969", "2026-13", "2026-", "2026-01-05", "20260", "soon", "30000d"})
        EXPECT_FALSE(named_period(name, {}, at("2026-01-31"))) << name;
}

}  // namespace
}  // namespace sjoule::test::history
