#include <fmt/format.h>

#include "api/json/json.hpp"
#include "core/model/text.hpp"
#include "jobs/totals/summaries.hpp"
#include "output/text/history_text.hpp"

namespace sjoule::test::history {
namespace {

JobSummary that_saved(Real kwh, double error_kwh, JobSummary job = ran(1)) {
    job.saving.method = kwh ? SavingMethod::tuner : SavingMethod::ceiling;
    job.saving.quality = kwh ? SavingQuality::measured : SavingQuality::unknown;
    if (!kwh) return job;
    job.saving.slowdown = 0.04;
    job.saving.joules = *kwh * joules_per_kwh;
    job.saving.joules_error = error_kwh * joules_per_kwh;
    return job;
}

std::string usage_in_one_line(const UsageReport& report) {
    std::string text = render_usage(report, {});
    std::ranges::replace(text, '\n', ' ');
    return fmt::format("{}", fmt::join(words(text), " "));
}

TEST(SavingTotals, AddsLossesAndErrorsAndCountsWhatIsUnknown) {
    JobSummary not_slowed = ran(4);
    not_slowed.saving.method = SavingMethod::none;
    const auto sent = usage_of({that_saved(3, 0.4), that_saved(-1, 0.3), that_saved({}, 0), not_slowed, ran(5)});
    const UsageReport report = parse_usage_json(render_json(sent)).value();
    const Table table = usage_table(report);
    EXPECT_EQ(cell(table, "saved_kwh"), Cell{2.0});
    EXPECT_EQ(cell(table, "saved_kwh_error"), Cell{0.5});
    EXPECT_EQ(cell(table, "slowed_jobs_without_saving"), Cell{std::int64_t{1}});
    const std::string text = usage_in_one_line(report);
    EXPECT_TRUE(contains(text, " 2.00+/-0.50 "));
    EXPECT_TRUE(contains(text, "Saving 2 kWh (1.50 to 2.50 kWh). 4 jobs accepted a slowdown, and 3 were slowed."));
    EXPECT_TRUE(contains(text, "The saving of 1 slowed job is unknown."));
}

TEST(SavingTotals, AnUnknownSavingIsNotZero) {
    const UsageReport report = usage_of({that_saved({}, 0)});
    EXPECT_EQ(cell(usage_table(report), "saved_kwh"), Cell{});
    EXPECT_TRUE(contains(usage_in_one_line(report), "Saving Unknown."));
}

TEST(SavingTotals, NothingIsShownIfNoJobAcceptedASlowdown) {
    const UsageReport report = usage_of({ran(1)});
    EXPECT_EQ(cell(usage_table(report), "saved_kwh"), Cell{});
    EXPECT_FALSE(contains(lower_case(usage_in_one_line(report)), "sav"));
}

TEST(SavingTotals, DividingAJobDoesNotShrinkTheErrorOfTheTotal) {
    JobSummary job = that_saved(4, 1, ran(1, "2026-01-31T23:00Z", 2h));
    job.hostlist = "n[1-2]";
    for (const Grouping by : {Grouping::month, Grouping::node}) {
        const UsageReport report = usage_of({job}, by);
        EXPECT_EQ(report.total.saving.saved_joules(), 4 * joules_per_kwh);
        EXPECT_EQ(report.total.saving.error_joules(), joules_per_kwh);
        EXPECT_EQ(cell(usage_table(report), "saved_kwh", 1), Cell{2.0});
        EXPECT_EQ(cell(usage_table(report), "saved_kwh_error", 1), Cell{0.5});
    }
}

TEST(SavingTotals, WhatIsAssumedOfUnmeteredNodesDoesNotCancelOut) {
    JobSummary job = that_saved(0.05, 0.01);
    EXPECT_NEAR(*usage_of(std::vector(100, job)).total.saving.error_joules(), 0.1 * joules_per_kwh, 1);
    job.used.energy.scope = Scope::components;
    EXPECT_NEAR(*usage_of(std::vector(100, job)).total.saving.error_joules(), joules_per_kwh, 1);
}

}  // namespace
}  // namespace sjoule::test::history
