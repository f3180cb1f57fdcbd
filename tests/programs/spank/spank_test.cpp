#include "programs/spank/report_process.hpp"
#include "settings/plugin_options.hpp"
#include "support/examples.hpp"

namespace sjoule::spank {
namespace {

using test::contains;

TEST(PluginOptions, AReportWithNoValueIsText) {
    for (const char* value : {static_cast<const char*>(nullptr), "", "(null)"}) {
        Options options;
        ASSERT_TRUE(options.take_report(value));
        EXPECT_EQ(options.report_formats, "text");
    }
}

TEST(PluginOptions, AUserCanDeclineTheSitesDefault) {
    Options options;
    ASSERT_TRUE(options.take_site_argument("report=text,csv"));
    EXPECT_EQ(options.report_formats, "text,csv");
    ASSERT_TRUE(options.take_report("none"));
    EXPECT_EQ(options.report_formats, "");
}

TEST(PluginOptions, ASitesDefaultIsNoRequestButCountersAre) {
    Options options;
    ASSERT_TRUE(options.take_site_argument("report=text"));
    EXPECT_FALSE(options.report_was_asked_for());
    ASSERT_TRUE(options.take_counters("none"));
    EXPECT_FALSE(options.report_was_asked_for());
    ASSERT_TRUE(options.take_counters("papi"));
    EXPECT_TRUE(options.report_was_asked_for());
}

TEST(PluginOptions, ABadValueIsNamedAndChangesNothing) {
    Options options;
    EXPECT_TRUE(
        contains(options.take_report("text,jsno").error().message, "--energy-report: there is no format 'jsno'"));
    EXPECT_FALSE(options.take_report("text,"));
    EXPECT_EQ(options.report_formats, "");
    for (const char* value : {"0", "0.5", "-1", "soon", "", "3601"})
        EXPECT_FALSE(options.take_interval(value)) << value;
    EXPECT_FALSE(options.take_site_argument("program=sjoule"));
}

// Slurm calls a job TIMEOUT once the second after start + limit has begun, and keeps whole seconds.
TEST(TimeLimit, NoWaitEverCrossesALimit) {
    const MonoTime slurm_start{1000s};
    for (const Duration prologs : {0s, 1s, 10s, 35s}) {
        const MonoTime step_start = slurm_start + prologs;
        for (MonoTime now = step_start; now < slurm_start + 5min; now += 100ms) {
            const auto minutes_begun = [&](MonoTime time) { return (time - slurm_start - 1s) / 1min; };
            if (minutes_begun(now + longest_wait_for_report + 500ms) == minutes_begun(now)) continue;
            EXPECT_FALSE(may_wait_for_report(now, step_start, slurm_start + 2min)) << to_seconds(now - slurm_start);
            EXPECT_FALSE(may_wait_for_report(now, step_start, std::nullopt)) << to_seconds(now - slurm_start);
        }
    }
}

TEST(TimeLimit, TheLongWaitInAPidNamespaceNeverReachesTheTimeLimit) {
    const MonoTime began{1h};
    const Duration wait = longest_wait_for_report + longest_wait_in_pid_namespace;
    for (Duration age = 60s - wait; age < 61s; age += 250ms) {
        EXPECT_FALSE(may_wait_for_report(began + age, began, began + 1min, wait)) << to_seconds(age);
        EXPECT_FALSE(may_wait_for_report(began + age, began, std::nullopt, wait)) << to_seconds(age);
    }
    // A prolog has used up most of the minute.
    EXPECT_FALSE(may_wait_for_report(began + 51s, began + 50s, began + 1min, wait));
    for (const Duration age : {Duration{1s}, Duration{30s}})
        EXPECT_TRUE(may_wait_for_report(began + age, began, began + 1min, wait));
}

TEST(TimeLimit, MostJobsWaitForTheirReport) {
    const MonoTime start{1000s};
    for (const Duration age : {Duration{50ms}, Duration{30s}, Duration{75s}, Duration{5h + 10s}}) {
        EXPECT_TRUE(may_wait_for_report(start + age, start, start + 24h));
    }
    EXPECT_TRUE(may_wait_for_report(start + 5s, start, std::nullopt));
}

TEST(HoldingCgroup, IsBesideTheJobOnV2AndNotNeededOnV1) {
    EXPECT_EQ(holding_cgroup_procs("0::/system.slice/n1_slurmstepd.scope/job_1/step_batch/slurm\n"),
              "/sys/fs/cgroup/system.slice/n1_slurmstepd.scope/system/cgroup.procs");
    EXPECT_EQ(holding_cgroup_procs("4:memory:/\n0::/system.slice/slurmd.service\n"), "");
}

TEST(Components, AnInheritedListIsNotThisJobs) {
    const auto variable = [](const std::string& name) {
        if (name.ends_with("_0")) return "3";
        return name.ends_with("_1") ? "4" : "";
    };
    EXPECT_EQ(components_of(3, variable), std::vector<RawJobId>{4});
    EXPECT_TRUE(components_of(9, variable).empty());
}

}  // namespace
}  // namespace sjoule::spank
