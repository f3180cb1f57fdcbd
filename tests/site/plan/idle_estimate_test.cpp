#include "jobs/totals/tally.hpp"
#include "site/plan/small_dump.hpp"

namespace sjoule::test {
namespace {

const DailyJob all_day{};
const DailyJob mornings{.hosts = "n2", .hours = 12, .name = "b"};

TEST(IdleEstimate, IsTheIdlePowerOfWhatNoJobHeld) {
    const SmallDump dump{{all_day, mornings, {.hosts = "n2", .from_hour = 12, .hours = 6, .cpus = 5, .name = "c"}}};
    const IdleEstimate idle = dump.idle();
    ASSERT_EQ(idle.hours.size(), 480U) << idle.basis;
    EXPECT_EQ(idle.hours.front().from, SmallDump::day(0));
    EXPECT_EQ(idle.hours.back().to, SmallDump::day(20));
    EXPECT_EQ(idle.hours[11].joules, 0);
    EXPECT_NEAR(idle.hours[12].joules, 5 * 1.8 * 3600, 0.1);
    EXPECT_NEAR(idle.hours[18].joules, 10 * 1.8 * 3600, 0.1);
}

TEST(IdleEstimate, AndJobsThatDoNothingAddUpToTheNodesIdlePower) {
    Settings settings;
    settings.partitions["main"].threads_per_core = 2;
    settings.accounting.busy_watts_per_cpu = settings.accounting.idle_watts_per_cpu;
    const SmallDump dump{
        {{.hours = 20, .cpus = 8, .gpus = 1}, {.from_hour = 2, .hours = 9, .cpus = 24, .name = "b", .gpus = 3}},
        {},
        settings};
    Tally jobs;
    dump.source().scan({}, nullptr, [&](const JobSummary& job) {
        if (job.start >= SmallDump::day(0) && job.start < SmallDump::day(20)) jobs.add(job);
    });
    EXPECT_NEAR(jobs.kwh().value_or(0) + kwh_in(dump.idle()), (16 * 1.8 + 4 * 55) * 0.480, 1e-3);
}

TEST(IdleEstimate, LeavesOutTheRestOfANodeWhoseEnergyIsTheJobs) {
    const DailyJob whole{.hours = 12, .cpus = 64, .watts = 300};
    const DailyJob nearly{.from_hour = 12, .hours = 12, .cpus = 60, .name = "b", .watts = 300};
    EXPECT_EQ(SmallDump({whole, nearly}).idle_watts(), 0);
    DailyJob modelled = nearly;
    modelled.watts = 0;
    EXPECT_NEAR(SmallDump({whole, modelled}).idle_watts(), 4 * 1.8 / 2, 1e-3);
}

TEST(IdleEstimate, CountsTheRestOfANodeWhoseJobHasOnlyItsOwnShareWritten) {
    // Slurm could not be written to before the end of 2025.
    SmallDump dump{{{.hours = 12, .cpus = 64, .watts = 300, .first_day = 398, .last_day = 422},
                    {.from_hour = 12,
                     .hours = 12,
                     .cpus = 60,
                     .name = "b",
                     .watts = 300,
                     .first_day = 398,
                     .last_day = 422,
                     .is_written = true}}};
    dump.inputs.period = {SmallDump::day(400), SmallDump::day(420)};
    EXPECT_NEAR(dump.idle_watts(), 4 * 1.8 / 2, 1e-3);
}

TEST(IdleEstimate, CountsANodeOnceInTwoPartitionsAndTwiceInTwoClusters) {
    DailyJob other{.hosts = "n2", .from_hour = 12, .hours = 6, .name = "c", .partition = "long"};
    EXPECT_NEAR(SmallDump({all_day, mornings, other}).idle_watts(), 18 * 0.25, 1e-3);
    other.cluster = "two";
    EXPECT_NEAR(SmallDump({all_day, mornings, other}).idle_watts(), 18 * (0.5 + 0.75), 1e-3);
}

TEST(IdleEstimate, FindsANodeHoweverItsListIsSpelled) {
    const DailyJob wide{.hosts = "n[08-11]", .hours = 12, .cpus = 40, .nodes = 4};
    const DailyJob pair{.hosts = "n1[0-1]", .from_hour = 12, .hours = 12, .cpus = 20, .name = "b", .nodes = 2};
    EXPECT_NEAR(SmallDump({wide, pair}).idle_watts(), 2 * 18 * 0.5, 1e-3);
}

TEST(IdleEstimate, LeavesOutANodeBeforeItCameAndAfterItWent) {
    const DailyJob added{.hosts = "n3", .name = "c", .first_day = 10};
    const DailyJob retired{.hosts = "n4", .name = "d", .last_day = 10};
    const SmallDump dump{{all_day, mornings, added, retired}};
    EXPECT_NEAR(dump.idle_watts(), 9, 1e-3);
    EXPECT_TRUE(mentions(dump.idle().basis, "2 nodes to have been added or retired"));
}

TEST(IdleEstimate, TakesASeldomUsedNodeToBeThereAndLikeTheOthers) {
    const DailyJob once{.hosts = "n3", .cpus = 2, .name = "c", .first_day = 10, .last_day = 11};
    EXPECT_NEAR(SmallDump({all_day, mornings, once}).idle_watts(), 9 + 18 - 2 * 1.8 / 20, 1e-3);
}

TEST(IdleEstimate, AddsTheNodesThatTheUserCounts) {
    SmallDump dump{{all_day, mornings}};
    dump.inputs.cluster.nodes = 5;
    EXPECT_NEAR(dump.idle_watts(), 9 + 3 * 18, 1e-3);
    dump.inputs.cluster.nodes = 1;
    EXPECT_NEAR(dump.idle_watts(), 9, 1e-3);
    EXPECT_TRUE(mentions(dump.idle().basis, "more than --nodes gives"));
    dump.inputs.cluster.nodes = 2'000'000'000;
    EXPECT_TRUE(dump.idle().is_unknown);
}

TEST(IdleEstimate, NeedsTheNumberOfNodesIfTheDumpNamesNone) {
    SmallDump dump{{{.hosts = ""}, {.hosts = "", .hours = 12, .name = "b"}}};
    EXPECT_TRUE(dump.idle().is_unknown);
    EXPECT_TRUE(dump.idle().hours.empty());
    EXPECT_TRUE(mentions(dump.idle().basis, "--nodes N"));
    dump.inputs.cluster.nodes = 3;
    EXPECT_NEAR(dump.idle_watts(), 9 + 18, 1e-3);
}

TEST(IdleEstimate, IsUnknownIfOtherPeoplesJobsSeemToBeMissing) {
    SmallDump own{{{.hours = 3}}};
    own.inputs.cluster.nodes = 10;
    EXPECT_TRUE(own.idle().is_unknown);
    EXPECT_TRUE(mentions(own.idle().basis, "sacct -a"));

    const std::vector<DailyJob> group{{.hours = 3}, {.hosts = "n2", .hours = 3, .name = "b"}};
    EXPECT_FALSE(SmallDump{group}.idle().is_unknown);
    SmallDump sparse{group, {}, {}, 50};
    EXPECT_TRUE(sparse.idle().is_unknown);
    sparse.inputs.cluster.nodes = 2;
    EXPECT_NEAR(sparse.idle_watts(), 36 * 21 / 24.0, 1e-3);
}

TEST(IdleEstimate, LeavesOutTheTimesThatADumpHasOnlyInPart) {
    const DailyJob early{.hosts = "n3", .hours = 24 * 9, .name = "c", .first_day = 0, .last_day = 1};
    const SmallDump late{{early, {.first_day = 8}, {.hosts = "n2", .hours = 12, .name = "b", .first_day = 8}}};
    ASSERT_FALSE(late.idle().hours.empty());
    EXPECT_EQ(late.idle().hours.front().from, SmallDump::day(8) + 12h);

    const SmallDump two_dumps{{{.hours = 12, .last_day = 3}, {.hours = 12, .name = "b", .first_day = 15}}};
    EXPECT_NEAR(kwh_in(two_dumps.idle()), 18 * 12 * (2 + 5) / 1000.0, 1e-6);
}

TEST(IdleEstimate, EndsForEachNodeWhereItsLedgerBegins) {
    SmallDump dump{{{.hours = 18}, mornings}};
    dump.inputs.cluster.metered_since = {{"n1", SmallDump::day(4)}, {"new", SmallDump::day(9)}};
    EXPECT_NEAR(kwh_in(dump.idle()), 18 * (4 * 6 + 20 * 12) / 1000.0, 1e-6);
    dump.inputs.cluster.metered_since = {{"n1", SmallDump::day(-1)}, {"n2", SmallDump::day(0)}};
    EXPECT_TRUE(dump.idle().hours.empty());
    EXPECT_FALSE(dump.idle().is_unknown);
}

TEST(IdleEstimate, NamesTheColumnThatADumpLacks) {
    EXPECT_TRUE(mentions(PlannedDump{"JobID|Elapsed|AllocCPUS\n1|01:00:00|4\n"}.idle().basis, "Start and End"));
    const PlannedDump no_cpus{
        "JobID|Start|End|NodeList\n1|2025-01-02T00:00:00|2025-01-03T00:00:00|n1\n"
        "2|2025-01-03T00:00:00|2025-01-05T00:00:00|n1\n3|2025-01-06T00:00:00|2025-01-07T00:00:00|n1\n"};
    EXPECT_TRUE(mentions(no_cpus.idle().basis, "AllocTRES"));
}

}  // namespace
}  // namespace sjoule::test
