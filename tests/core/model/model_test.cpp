#include <gtest/gtest.h>

#include "core/model/accounted_job.hpp"
#include "core/model/duration.hpp"
#include "core/model/energy.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/job_id.hpp"
#include "core/model/series.hpp"
#include "core/model/text.hpp"
#include "core/model/time_zone.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/local_zone.hpp"
#include "support/scratch.hpp"

namespace sjoule {
namespace {

using Names = std::vector<std::string>;

TEST(Duration, ReadsUnitsAndEachOfSlurmsForms) {
    const std::vector<std::pair<const char*, std::chrono::seconds>> cases{
        {"90s", 90s},   {"30m", 30min},     {"8h", 8h},   {"2d", 48h},         {"1h30m", 90min},   {"5", 5min},
        {"5:30", 330s}, {"1:00:05", 3605s}, {"1-2", 26h}, {"1-0:30", 1470min}, {"1-0:0:1", 86401s}};
    for (const auto& [text, expected] : cases) EXPECT_EQ(parse_duration(text), expected) << text;
}

TEST(Duration, RefusesWhatItCannotRead) {
    for (const char* text :
         {"", "s", "-5s", "1.5h", "30m1h", "10ms", "1:2:3:4", "1-", "5x", "99999999999d", "4000000000d"}) {
        EXPECT_FALSE(parse_duration(text)) << text;
    }
}

TEST(JobId, KeepsEachSpelling) {
    for (const char* text : {"123", "123_0", "123_4", "123+1"}) EXPECT_EQ(to_string(*parse_job_id(text)), text);
    for (const char* text : {"", "0", "-1", "12a", "1_", "1_[2-3]", "1.0", "1+1+1", "4294967296", "../1"}) {
        EXPECT_FALSE(parse_job_id(text)) << text;
    }
}

TEST(Hostlist, KeepsPaddingAndCommasInsideBrackets) {
    EXPECT_EQ(expand_hostlist("a[08-10,07],b5"), (Names{"a08", "a09", "a10", "a07", "b5"}));
    EXPECT_EQ(expand_hostlist("r[1-2]n[1-2]-ib"), (Names{"r1n1-ib", "r1n2-ib", "r2n1-ib", "r2n2-ib"}));
    EXPECT_EQ(expand_hostlist(""), Names{});
}

TEST(Hostlist, NumbersMayGrowLongerAndFollowOtherDigits) {
    EXPECT_EQ(expand_hostlist("n1[9-10],[7],x"), (Names{"n19", "n110", "7", "x"}));
    EXPECT_EQ(expand_hostlist("n12345678[9-10]"), (Names{"n123456789", "n1234567810"}));
    EXPECT_EQ(expand_hostlist("n[4294967295]"), Names{"n4294967295"});
}

TEST(Hostlist, ALongRangeIsNotSpelledOut) {
    HostRanges hosts;
    ASSERT_TRUE(hosts.parse("nid[000001-100000]"));
    EXPECT_EQ(hosts.count(), 100'000);
    EXPECT_EQ(hosts.ranges().size(), 1U);
    EXPECT_FALSE(hosts.parse("nid[000001-100000],a"));
}

TEST(Hostlist, RefusesMalformedAndEnormousLists) {
    for (const char* text : {"a[1", "a]", "a[]", "a[3-1]", "a[x]", "a[1-4000000000]", "a[1-999]b[1-999]"}) {
        EXPECT_FALSE(expand_hostlist(text)) << text;
    }
}

TEST(Hostlist, CompressesAsSlurmDoes) {
    EXPECT_EQ(compress_hostlist({"gpu04", "gpu03"}), "gpu[03-04]");
    EXPECT_EQ(compress_hostlist({"n10", "n9", "n2", "login", "b5"}), "b5,login,n[2,9-10]");
    EXPECT_EQ(compress_hostlist({"n", "n1"}), "n,n1");
}

TEST(IndexList, ReadsRanges) {
    EXPECT_EQ(parse_index_list("0-2,5\n"), (std::vector{0, 1, 2, 5}));
    EXPECT_EQ(parse_index_list(""), std::vector<int>{});
    EXPECT_FALSE(parse_index_list("GPU-1234"));
}

TEST(Printable, SpellsOutWhatCouldSteerATerminal) {
    EXPECT_EQ(printable("a\x1b[2J\n\a\x7f"), "a\\x1b[2J\\x0a\\x07\\x7f");
    EXPECT_EQ(printable("\xc2\x9b"
                        "1m"),
              "\\u009b1m");
    EXPECT_EQ(printable(std::string{"\xe2\x80"} + "\xae"), "\\u202e");
    EXPECT_EQ(printable("\x9b \xc0\x9b \xe2\x80"), "\\x9b \\xc0\\x9b \\xe2\\x80");
}

TEST(Printable, LeavesOtherLanguagesAlone) { EXPECT_EQ(printable("Größe 計算 🔥"), "Größe 計算 🔥"); }

TEST(Timestamp, IsIso8601InUtc) {
    EXPECT_EQ(format_timestamp(from_unix_seconds(1769868000) + 999ms), "2026-01-31T14:00:00Z");
    EXPECT_EQ(parse_timestamp("2026-01-31T14:00:00Z"), from_unix_seconds(1769868000));
    EXPECT_EQ(parse_timestamp("2026-01-31"), from_unix_seconds(1769868000) - 14h);
    EXPECT_FALSE(parse_timestamp("2026-02-30"));
    EXPECT_FALSE(parse_timestamp("2026-01-31T14:00:00+01:00"));
}

TEST(JouleRounder, PartsAddUpToTheRoundedWhole) {
    JouleRounder round;
    std::int64_t sum = 0;
    for (int i = 0; i < 5; ++i) sum += round({400'000});
    EXPECT_EQ(sum, 2);
}

TEST(TaskList, HasRangesStridesAndAThrottle) {
    EXPECT_EQ(expand_task_list("1,3,8-10%2", 100), (std::vector<std::uint32_t>{1, 3, 8, 9, 10}));
    EXPECT_EQ(expand_task_list("0-12:5", 3), (std::vector<std::uint32_t>{0, 5, 10}));
    for (const auto* bad : {"", "1,3,...", "5-1", "0-9:0", "0-100"}) EXPECT_FALSE(expand_task_list(bad, 100)) << bad;
}

TEST(TimeZone, ReadsTheHoursThatComeTwiceOrNever) {
    const TimeZone zone = [] {
        const test::Variable central_europe{"TZ", "CET-1CEST,M3.5.0,M10.5.0/3"};
        return local_time_zone();
    }();
    const auto local = [](const char* text) { return parse_timestamp(text)->time_since_epoch() / 1s; };
    EXPECT_EQ(zone.read(local("2026-07-01T12:00Z"))->later_unix, local("2026-07-01T10:00Z"));
    EXPECT_FALSE(zone.read(local("2026-03-29T02:30Z")));
    EXPECT_EQ(zone.read(local("2026-03-29T03:00Z"))->earlier_unix, local("2026-03-29T01:00Z"));
    EXPECT_EQ(zone.read(local("2026-10-25T02:30Z"))->earlier_unix, local("2026-10-25T00:30Z"));
    EXPECT_EQ(zone.read(local("2026-10-25T02:30Z"))->later_unix, local("2026-10-25T01:30Z"));
}

TEST(Series, AppendingSkipsRepeatsAndMarksAHole) {
    const WallTime start = from_unix_seconds(1000);
    std::vector<Series> all{{Metric::cpu_joules, "p", start, {{start + 1s, 5}}}};
    append_series(all, {Metric::cpu_joules, "p", start, {{start + 1s, 5}, {start + 2s, 6}}});
    append_series(all, {Metric::cpu_joules, "p", start + 9s, {{start + 10s, 7}}});
    ASSERT_EQ(all.size(), 1U);
    EXPECT_EQ(all[0].points,
              (std::vector<Point>{{start + 1s, 5}, {start + 2s, 6}, {start + 9s, {}}, {start + 10s, 7}}));
}

}  // namespace
}  // namespace sjoule
