#include "jobs/totals/prices.hpp"

#include <gtest/gtest.h>

#include "jobs/totals/project_report.hpp"
#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

using std::chrono::local_days;

// Weekday daytime, nights, a dearer July, and a market's slots around the change of the clocks in October.
std::shared_ptr<const PriceSeries> mixed_prices(Real usual_price = 0.2) {
    using namespace std::chrono;
    const std::vector<PriceEntry> entries{{.price_per_kwh = 0.4, .weekdays = 0x1f, .from = 7h + 30min, .to = 19h},
                                          {.price_per_kwh = -0.1, .from = 22h, .to = 6h},
                                          {0.9, local_days{2026y / 7 / 1}, local_days{2026y / 8 / 1}}};
    IntensitySlots slots;
    for (int quarter = 0; quarter < 400; ++quarter) {
        const WallTime from = at("2026-10-23") + quarter * 15min;
        if (quarter % 50 != 7) slots.push_back({from, from + 15min, (quarter % 13 - 6) / 10.0});
    }
    return std::make_shared<const PriceSeries>(entries, berlin(), usual_price, slots);
}

// The same prices, written out for one moment.
double true_price(WallTime time) {
    const auto quarter = (time - at("2026-10-23")) / 15min;
    if (time >= at("2026-10-23") && quarter < 400 && quarter % 50 != 7)
        return static_cast<double>(quarter % 13 - 6) / 10;
    static const TimeSpan summer{at("2026-03-29T01:00Z"), at("2026-10-25T01:00Z")};
    const std::time_t local = to_unix_seconds(time) + (time >= summer.from && time < summer.to ? 7200 : 3600);
    std::tm fields{};
    gmtime_r(&local, &fields);
    if (fields.tm_year == 126 && fields.tm_mon == 6) return 0.9;
    if (fields.tm_hour >= 22 || fields.tm_hour < 6) return -0.1;
    const int minute = fields.tm_hour * 60 + fields.tm_min;
    return fields.tm_wday >= 1 && fields.tm_wday <= 5 && minute >= 450 && minute < 1140 ? 0.4 : 0.2;
}

SiteSettings site_with(const std::shared_ptr<const PriceSeries>& prices) {
    SiteSettings priced = site();
    priced.tariff = std::make_shared<const Tariff>(prices);
    return priced;
}

UsageReport priced_usage(std::vector<JobSummary> jobs, const SiteSettings& priced, Groupings by,
                         const Period& period = {}) {
    UsageTotals totals{by, period, berlin(), priced};
    for (JobSummary& job : jobs) {
        job.price_per_kwh = varying_prices(priced)->mean_for(job);
        totals.add(job);
    }
    return std::move(totals).finish();
}

// They begin and end on quarter hours. Every fifth drew 4 kW on 40 cores for its first quarter, and then 1 kW.
std::vector<JobSummary> jobs_on_quarters(std::uint32_t seed) {
    std::mt19937 random{seed};
    constexpr std::array starts{"2026-03-20", "2026-06-22", "2026-07-25", "2026-10-18"};
    std::vector<JobSummary> jobs;
    for (std::uint32_t number = 1; number <= 20; ++number) {
        const int hours = 1 + static_cast<int>(random() % (number % 3 == 0 ? 400 : 30));
        JobSummary job = ran(number, starts.at(number % 4), hours * 1h);
        job.start = *job.start + static_cast<int>(random() % 1000) * 15min;
        job.end = *job.start + hours * 1h;
        job.hostlist = "n[1-2]";
        if (number % 5 == 0) {
            job.cpus = 40;
            job.last_cpus = 10;
            job.mean_cpus = 17.5;
            set_energy(job, 1.75 * hours);
        }
        jobs.push_back(job);
    }
    return jobs;
}

// Of the quarter hours that `counts` takes.
double true_cost(const std::vector<JobSummary>& jobs, const std::function<bool(WallTime)>& counts) {
    double cost = 0;
    for (const JobSummary& job : jobs) {
        const TimeSpan run = span_of(job).value();
        for (WallTime time = run.from; time < run.to; time += 15min) {
            const bool is_large = job.mean_cpus && (time - run.from) * 4 < run.to - run.from;
            if (counts(time)) cost += (is_large ? 1 : 0.25) * true_price(time);
        }
    }
    return cost;
}

TEST(Prices, TheMeanIsThatOfEachMomentsPrice) {
    const SiteSettings priced = site_with(mixed_prices());
    for (const JobSummary& job : jobs_on_quarters(1)) {
        const auto [from, to] = span_of(job).value();
        double sum = 0;
        for (WallTime time = from; time < to; time += 15min) sum += true_price(time);
        EXPECT_NEAR(mean_price(priced, from, to).value(), sum / static_cast<double>((to - from) / 15min), 1e-9);
        EXPECT_NEAR(mean_price(priced, from, from).value(), true_price(from), 1e-12);
    }
    EXPECT_EQ(mean_price(site(), at("2026-01-01"), at("2027-01-01")), 0.25);
    EXPECT_EQ(mean_price({}, at("2026-01-01"), at("2027-01-01")), std::nullopt);
}

TEST(Prices, EveryGroupingAddsUpToTheTrueCost) {
    const SiteSettings priced = site_with(mixed_prices());
    const Period period{at("2026-03-28T10:00Z"), at("2026-10-25T12:00Z")};
    const auto jobs = jobs_on_quarters(2);
    const double truth = true_cost(jobs, [&](WallTime time) { return time >= period.since && time < period.until; });
    for (const char* by : {"account", "month", "year", "hour", "weekday", "node", "node,hour", "month,hour",
                           "hour,weekday", "month,weekday"}) {
        const UsageReport report = priced_usage(jobs, priced, parse_groupings(by).value(), period);
        double rows = 0;
        for (const UsageGroup& group : report.groups) rows += cost_of(group.tally, priced).value();
        EXPECT_NEAR(rows, truth, 1e-7) << by;
        EXPECT_NEAR(cost_of(report.total, priced).value(), truth, 1e-7) << by;
    }
}

TEST(Prices, EachRowOfTimeHasItsOwnPrices) {
    const SiteSettings priced = site_with(mixed_prices());
    const auto jobs = jobs_on_quarters(3);
    Calendar calendar{berlin()};
    const auto label = [&](WallTime time, CalendarUnit unit) {
        return calendar_label(unit, calendar.divide({time, time}, unit).front().key);
    };
    for (const auto& [month, tally, hour] : priced_usage(jobs, priced, {Grouping::month, Grouping::hour}).groups) {
        if (hour != "7" && hour != "2") continue;
        const auto counts = [&](WallTime time) {
            return label(time, CalendarUnit::hour) == hour && label(time, CalendarUnit::month) == month;
        };
        EXPECT_NEAR(cost_of(tally, priced).value(), true_cost(jobs, counts), 1e-8) << *month << ' ' << *hour;
    }
    const auto months = priced_usage(jobs, priced, Grouping::month).groups;
    ASSERT_GT(months.size(), 3U);
    for (const UsageGroup& month : months) {
        const auto counts = [&](WallTime time) { return label(time, CalendarUnit::month) == month.name; };
        EXPECT_NEAR(cost_of(month.tally, priced).value(), true_cost(jobs, counts), 1e-8);
    }
}

TEST(Prices, AJobWhoseCostsCancelStillHasThemInItsHours) {
    const IntensitySlots slots{{at("2026-01-05T10:00Z"), at("2026-01-05T11:00Z"), 0.5},
                               {at("2026-01-05T11:00Z"), at("2026-01-05T12:00Z"), -0.5}};
    const SiteSettings priced =
        site_with(std::make_shared<const PriceSeries>(std::vector<PriceEntry>{}, berlin(), Real{}, slots));
    const UsageReport report = priced_usage({ran(1, "2026-01-05T10:00Z", 2h)}, priced, Grouping::hour);
    EXPECT_EQ(cost_of(report.total, priced), 0);
    EXPECT_EQ(cost_of(report.groups.at(0).tally, priced), 0.5);
    EXPECT_EQ(cost_of(report.groups.at(1).tally, priced), -0.5);
}

TEST(Prices, TimeWithNoPriceIsNeverFree) {
    const SiteSettings priced = site_with(mixed_prices(std::nullopt));
    // The second runs past 19:00, when no entry holds.
    const std::vector jobs{ran(1, "2026-01-05T10:00Z", 1h), ran(2, "2026-01-05T16:00Z", 3h)};
    EXPECT_EQ(cost_of(priced_usage({jobs[1]}, priced, Grouping::account).total, priced), std::nullopt);
    const Tally total = priced_usage(jobs, priced, Grouping::hour).total;
    EXPECT_NEAR(cost_of(total, priced).value(), 0.4, 1e-12);
    EXPECT_EQ(cost_coverage(total, priced), 0.25);
    EXPECT_EQ(jobs_without_price(total, priced), 1);
    EXPECT_EQ(cost_of(total, with_flat_price(priced, 2)), 8);
    EXPECT_EQ(jobs_without_price(total, with_flat_price(priced, 2)), 0);
}

TEST(Prices, AProjectsTrendAddsUpToItsCost) {
    const SiteSettings priced = site_with(mixed_prices());
    ProjectTotals totals{{at("2026-07-01"), {}}, berlin(), priced};
    auto jobs = jobs_on_quarters(4);
    for (JobSummary& job : jobs) {
        job.price_per_kwh = varying_prices(priced)->mean_for(job);
        totals.add(job, true);
    }
    const ProjectReport project = std::move(totals).finish().projects.at(0);
    const double truth = true_cost(jobs, [](WallTime time) { return time >= at("2026-07-01"); });
    double trend = 0;
    for (const Tally& tally : project.trend) trend += cost_of(tally, priced).value_or(0);
    EXPECT_NEAR(cost_of(project.total, priced).value(), truth, 1e-8);
    EXPECT_NEAR(trend, truth, 1e-8);
}

}  // namespace
}  // namespace sjoule::test::history
