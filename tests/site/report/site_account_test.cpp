#include "site/report/site_account.hpp"

#include "core/model/timestamp.hpp"
#include "site/report/site_ledger.hpp"
#include "store/database/store.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

JobSummary accounted_for(const std::string& hosts, WallTime start, std::chrono::hours run, double kwh) {
    JobSummary job;
    job.hostlist = hosts;
    job.start = start;
    job.end = start + run;
    job.elapsed_seconds = to_seconds(run);
    job.used.energy.joules = job.used.energy.by_quality[Quality::accounting] = kwh * joules_per_kwh;
    return job;
}

TEST(SiteAccount, AJobFromAccountingCountsOnlyWhereAndWhenNoLedgerHasIt) {
    const SiteSettings site;
    const IntensitySeries grid;
    const ClusterFacts cluster{{}, {{"n1", noon + 1h}, {"n2", noon + 3h}}};
    const auto counted_kwh = [&](const JobSummary& job) {
        SiteAccount account{{noon, noon + 24h}, {}, site, grid, cluster};
        account.add_job(job);
        return account.total().jobs.kwh();
    };
    // Each node has 1 kWh an hour. That is 1 hour on n1, 3 on n2, and all 4 on n3, which has no agent.
    EXPECT_DOUBLE_EQ(counted_kwh(accounted_for("n[1-3]", noon, 4h, 12)).value(), 8);
    EXPECT_DOUBLE_EQ(counted_kwh(accounted_for("", noon, 4h, 12)).value(), 3);
    EXPECT_FALSE(counted_kwh(accounted_for("n[1-2]", noon + 5h, 4h, 12)));
    JobSummary measured = accounted_for("n3", noon, 4h, 12);
    measured.used.energy.coverage = 1;
    EXPECT_FALSE(counted_kwh(measured));
}

TEST(SiteAccount, JobsOnANodeWithoutALedgerMakeALowerBoundWhereTheyCannotBeMadeUp) {
    const SiteSettings site;
    const IntensitySeries grid;
    const ClusterFacts cluster{{}, {{"n1", noon - 1h}, {"n2", noon - 1h}}, {{"n2", noon + 1h}}};
    const auto figures_with = [&](const JobSummary& job) {
        SiteAccount account{{noon, noon + 24h}, {}, site, grid, cluster};
        account.add_job(job);
        return account.total();
    };
    const SiteFigures after_its_agent = figures_with(accounted_for("n2", noon, 4h, 4));
    EXPECT_DOUBLE_EQ(after_its_agent.jobs.kwh().value(), 3);
    EXPECT_TRUE(after_its_agent.is_lower_bound());
    JobSummary half_read = accounted_for("n[1,3]", noon, 4h, 4);
    half_read.used.energy.coverage = 0.5;
    half_read.partly_read = true;
    EXPECT_FALSE(figures_with(half_read).jobs.kwh());
    EXPECT_TRUE(figures_with(half_read).is_lower_bound());
    half_read.hostlist = "n1";
    EXPECT_FALSE(figures_with(half_read).is_lower_bound());
}

TEST(SiteAccount, MonthsFollowTheZoneAndEachHourHasItsOwnIntensity) {
    const WallTime start = parse_timestamp("2026-03-31T20:00:00Z").value();
    const SiteSettings site{.name = "", .price_per_kwh = 0.25, .currency = "EUR", .pue = 1.5};
    const IntensitySeries grid{{{start, start + 2h, 100}, {start + 2h, start + 4h, 300}}};
    const ClusterFacts cluster;
    SiteAccount account{{start, start + 8h}, {7200, {}}, site, grid, cluster};
    account.add_job(accounted_for("n1", start, 8h, 8));
    const auto months = account.months({{start, start + 8h}});
    ASSERT_EQ(months.size(), 2U);
    EXPECT_EQ(months[1].month, "2026-04");
    EXPECT_DOUBLE_EQ(months[0].figures.carbon_grams.value(), 2 * 100 * 1.5);
    EXPECT_DOUBLE_EQ(months[1].figures.carbon_grams.value(), 2 * 300 * 1.5);
    const SiteFigures total = account.total();
    EXPECT_DOUBLE_EQ(total.carbon_coverage().value(), 0.5);
    EXPECT_DOUBLE_EQ(total.cost.value(), 8 * 1.5 * 0.25);
    EXPECT_DOUBLE_EQ(total.cost_without_cooling.value(), 8 * 0.25);
    EXPECT_FALSE(total.system.kwh());
}

class SiteOfAStore : public testing::Test {
protected:
    // The nth minute from noon draws n times the first one's.
    void report_minutes(const std::string& node, int minutes, bool is_estimate) {
        const auto written = store.write([&](StoreWriter& writer) {
            for (int minute = 1; minute <= minutes; ++minute) {
                LedgerSpan span = minute_of_books(noon + (minute - 1) * 1min, minute);
                if (is_estimate) span.balance.estimated = span.balance.meter;
                writer.add_batch({node, 1, minute, {}, {span}, {}}, "");
            }
        });
        ASSERT_TRUE(written) << written.error().message;
    }

    SiteFigures figures_of(const TimeSpan& period, const std::optional<JobSummary>& job = {}) {
        const SiteSettings site;
        const IntensitySeries grid;
        const ClusterFacts cluster;
        SiteAccount account{period, {}, site, grid, cluster};
        if (job) account.add_job(*job);
        EXPECT_TRUE(
            store.write([&](StoreWriter& reader) { account.add_ledger(reader.site_ledger(noon + 1h, noon + 1h)); }));
        return account.total();
    }

    Scratch folder;
    Store store = Store::open_to_write(folder / "hub.db", "test").value();
};

TEST_F(SiteOfAStore, HasTheLedgersEnergyWhereverThePeriodIsCut) {
    report_minutes("n1", 60, false);
    report_minutes("n2", 60, true);
    const NodeBalance first = minute_of_books(noon).balance;
    for (const auto& [from, to] : {std::pair{0, 60}, {2, 5}, {7, 52}, {15, 30}, {14, 16}, {30, 31}}) {
        const SiteFigures figures = figures_of({noon + from * 1min, noon + to * 1min});
        const double times = (to * (to + 1) - from * (from + 1)) / 2.0;
        for (const auto& [energy, of_first] :
             {std::pair{figures.jobs, first.jobs}, {figures.idle, first.idle}, {figures.system, first.system}}) {
            const double kwh = times * static_cast<double>(whole_joules(of_first)) / joules_per_kwh;
            EXPECT_NEAR(energy.kwh().value(), 2 * kwh, 1e-12) << from << " to " << to;
        }
        EXPECT_NEAR(figures.computers().measured_share().value(), 0.5, 1e-9);
        EXPECT_FALSE(figures.is_lower_bound());
    }
}

TEST_F(SiteOfAStore, OnlyWhatTheJobsCallAnEstimateIsOneInTheirEnergy) {
    // Each node has 10 J of jobs, 15 J of idle hardware and 5 J of its system.
    report_minutes("n1", 1, false);
    report_minutes("n2", 1, true);
    JobSummary job = accounted_for("n2", noon, 1h, 0);
    job.used.energy.coverage = 1;
    EXPECT_EQ(figures_of({noon, noon + 1h}, job).jobs.measured_share(), 1);
    job.used.energy.by_quality[Quality::estimated] = 10;
    const SiteFigures figures = figures_of({noon, noon + 1h}, job);
    EXPECT_NEAR(figures.jobs.measured_share().value(), 0.5, 1e-9);
    EXPECT_NEAR(figures.idle.measured_share().value(), 0.5, 1e-9);
}

TEST_F(SiteOfAStore, ASilentNodeMakesItALowerBound) {
    report_minutes("n1", 60, false);
    report_minutes("n2", 30, false);
    const SiteFigures figures = figures_of({noon + 15min, noon + 45min});
    EXPECT_DOUBLE_EQ(figures.coverage().value(), 0.75);
    EXPECT_TRUE(figures.is_lower_bound());
}

}  // namespace
}  // namespace sjoule::test
