#include "jobs/totals/job_filter.hpp"
#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

std::vector<Text> names_in(const UsageReport& report) {
    std::vector<Text> names;
    names.reserve(report.groups.size());
    for (const UsageGroup& group : report.groups) names.push_back(group.name);
    return names;
}

void expect_same_amounts(const Tally& a, const Tally& b) {
    EXPECT_NEAR(a.joules.amount / b.joules.amount, 1, 1e-12);
    EXPECT_NEAR(a.core_hours.amount / b.core_hours.amount, 1, 1e-12);
    EXPECT_NEAR(a.wasted_joules.amount / b.wasted_joules.amount, 1, 1e-12);
    EXPECT_NEAR(*a.cpu_efficiency.value(), *b.cpu_efficiency.value(), 1e-12);
}

TEST(UsageTotals, WeighsEachEfficiencyBySizeOverTheJobsThatHaveIt) {
    std::vector jobs{ran(1), ran(2, "2026-01-06", 3h), ran(3, "2026-01-07", 100h)};
    jobs[0].used.cpu.efficiency = 1;
    jobs[0].used.memory.efficiency = 0.9;
    jobs[0].used.memory.allocated_bytes = 12 * gib;
    jobs[1].cpus = 30;
    jobs[1].used.cpu.efficiency = 0.5;
    jobs[1].used.memory.efficiency = 0.1;
    jobs[1].used.memory.allocated_bytes = 4 * gib;
    jobs[2].used.memory.allocated_bytes = gib;
    const Tally total = usage_of(jobs).total;
    EXPECT_EQ(total.core_hours.value(), 10 + 90 + 1000);
    EXPECT_DOUBLE_EQ(*total.cpu_efficiency.value(), 0.55);
    EXPECT_DOUBLE_EQ(*total.memory_efficiency.value(), 0.5);
    EXPECT_EQ(total.jobs_without(total.cpu_efficiency), 1);
}

TEST(UsageTotals, WeighsGpuFiguresByMeteredHoursOnly) {
    std::vector jobs{ran(1), ran(2, "2026-01-06", 6h), ran(3)};
    set_gpus(jobs[0], 4);
    jobs[0].metered_gpus = 4;
    jobs[0].gpus_under_threshold = 1;
    jobs[0].gpu.mean_watts = 300;
    set_gpus(jobs[1], 2);
    jobs[1].metered_gpus = jobs[1].gpus_under_threshold = 1;
    jobs[1].gpu.mean_watts = 50;
    set_gpus(jobs[2], 8);
    const Tally total = usage_of(jobs).total;
    EXPECT_EQ(total.gpu_hours.value(), 24);
    EXPECT_EQ(total.metered_gpu_hours(), 10);
    EXPECT_EQ(total.gpu_watts.value(), 150);
    EXPECT_DOUBLE_EQ(*total.gpu_under_threshold.value(), 0.7);
}

TEST(UsageTotals, CountsASuspendedJobAcrossTheEdgeInProportionToItsSpan) {
    JobSummary job = ran(1, "2026-01-31T23:00Z", 4h);
    job.elapsed_seconds = 2 * 3600;
    const Tally total = usage_of({job}, Grouping::user, {{}, at("2026-02-01")}).total;
    EXPECT_EQ(total.jobs, 1);
    EXPECT_EQ(total.kwh(), 1);
    EXPECT_EQ(total.core_hours.value(), 5);
}

TEST(UsageTotals, CountsAJobInEachMonthItRanInAndOnceInTheTotal) {
    JobSummary undated = ran(2);
    undated.start = undated.end = std::nullopt;
    const UsageReport report = usage_of({undated, ran(1, "2026-01-31T22:00Z", 4h)}, Grouping::month, {}, berlin());
    ASSERT_EQ(names_in(report), (std::vector<Text>{"2026-01", "2026-02", std::nullopt}));
    EXPECT_DOUBLE_EQ(*report.groups[0].tally.kwh(), 1);
    EXPECT_DOUBLE_EQ(*report.groups[1].tally.kwh(), 3);
    EXPECT_EQ(report.groups[1].tally.jobs, 1);
    EXPECT_EQ(report.total.jobs, 2);
}

TEST(UsageTotals, CountsTasksThatNeverRanWhereTheyEndedAndNotThoseThatWait) {
    JobSummary cancelled = unstarted("CANCELLED");
    cancelled.end = at("2026-03-02");
    cancelled.cpus = 64;
    cancelled.elapsed_seconds = 60;
    const UsageReport report = usage_of({cancelled, unstarted("PENDING")}, Grouping::month);
    ASSERT_EQ(names_in(report), std::vector<Text>{"2026-03"});
    EXPECT_EQ(report.total.jobs, 9);
    EXPECT_EQ(report.total.core_hours.value(), std::nullopt);
    EXPECT_EQ(report.total.jobs_without(report.total.joules), 0);
}

TEST(UsageTotals, TakesWhatIsNotANumberForUnknown) {
    JobSummary broken = ran(2);
    broken.used.energy.joules = std::nan("");
    broken.used.cpu.efficiency = std::numeric_limits<double>::infinity();
    const Tally total = usage_of({ran(1), broken}).total;
    EXPECT_EQ(total.kwh(), 1);
    EXPECT_EQ(total.cpu_efficiency.value(), std::nullopt);
}

TEST(UsageTotals, OrdersNamesByEnergyThenCoreHours) {
    std::vector jobs{ran(1), ran(2, "2026-01-06", 2h), ran(3, "2026-01-06", 5h), ran(4, "2026-01-06", 9h)};
    jobs[1].user = "bob";
    jobs[2].user = "carol";
    jobs[3].user = "";
    jobs[2].used.energy.joules = jobs[3].used.energy.joules = std::nullopt;
    EXPECT_EQ(names_in(usage_of(jobs, Grouping::user)), (std::vector<Text>{"bob", "alice", std::nullopt, "carol"}));
}

TEST(UsageTotals, GroupsOfEveryGroupingAddUpToTheSameTotal) {
    const auto jobs = random_jobs(1, 500);
    const Period period{at("2026-02-10T07:13Z"), at("2026-11-20")};
    const Tally whole = usage_of(jobs, Grouping::account, period).total;
    for (std::size_t grouping = 0; grouping < grouping_names.size(); ++grouping) {
        const UsageReport report = usage_of(jobs, static_cast<Grouping>(grouping), period, berlin());
        Tally sum;
        for (const UsageGroup& group : report.groups) sum.add(group.tally);
        expect_same_amounts(sum, whole);
        expect_same_amounts(report.total, whole);
        EXPECT_EQ(report.total.jobs, whole.jobs);
    }
}

TEST(UsageTotals, TheRowsOfTwoKeysAddUpToThoseOfEitherKey) {
    const Period period{at("2026-02-10T06:30Z"), at("2026-11-01")};
    auto jobs = random_jobs(3, 60);
    for (JobSummary& job : jobs) job.hostlist = std::array{"n1", "n[1-3]", ""}.at(job.id->number % 3);
    const auto joules_by = [&](Groupings by, Text UsageGroup::* name) {
        std::map<Text, double> sums;
        for (const UsageGroup& group : usage_of(jobs, by, period, berlin()).groups)
            sums[group.*name] += group.tally.joules.amount;
        return sums;
    };
    using enum Grouping;
    for (const Groupings by :
         {Groupings{account, month}, {weekday, hour}, {hour, month}, {year, month}, {month, node}, {node, user}}) {
        for (const auto& [key, label] :
             {std::pair{by.first, &UsageGroup::name}, {*by.second, &UsageGroup::second_name}}) {
            const auto of_both = joules_by(by, label);
            const auto alone = joules_by(key, &UsageGroup::name);
            ASSERT_EQ(of_both.size(), alone.size()) << to_string(by);
            for (const auto& [row, joules] : alone)
                EXPECT_NEAR(of_both.at(row), joules, 1e-9 * joules) << to_string(by);
        }
    }
}

TEST(UsageTotals, GivesEachHourOfEachDayItsOwnShare) {
    const UsageReport report = usage_of({ran(1, "2026-01-05T23:30Z", 2h)}, {Grouping::weekday, Grouping::hour});
    std::vector<std::tuple<Text, Text, double>> rows;
    rows.reserve(report.groups.size());
    for (const auto& [day, tally, hour] : report.groups) rows.emplace_back(day, hour, rounded(*tally.kwh(), 9));
    EXPECT_EQ(rows, (decltype(rows){{"Monday", "23", 0.5}, {"Tuesday", "0", 1}, {"Tuesday", "1", 0.5}}));
    EXPECT_EQ(report.total.jobs, 1);
}

TEST(UsageTotals, DividesAJobBetweenItsNodesAndKeepsOnlyThoseThatWereAskedFor) {
    JobSummary job = ran(1);
    job.hostlist = "n[1-2]";
    job.node_portions = {{8, 0, 100}, {2, 0, 300}};
    UsageTotals totals{Grouping::node, {}, {}, site()};
    totals.keep_only_nodes({"n2"});
    totals.add(job);
    const UsageReport report = std::move(totals).finish();
    ASSERT_EQ(report.groups.size(), 1U);
    EXPECT_DOUBLE_EQ(*report.groups[0].tally.kwh(), 0.75);
    EXPECT_DOUBLE_EQ(report.groups[0].tally.core_hours.amount, 2);
    EXPECT_DOUBLE_EQ(*report.total.kwh(), 0.75);
}

TEST(UsageTotals, FilteredPeriodsThatAdjoinAddUpToTheWhole) {
    auto jobs = random_jobs(2, 500);
    std::erase_if(jobs, [](const JobSummary& job) { return !job.start && !job.end; });
    jobs.push_back(ran(501, "2026-04-01", 0s));
    set_energy(jobs.back(), 7);
    Tally sum;
    for (const Period& period : {Period{{}, at("2026-04-01")}, Period{at("2026-04-01"), at("2026-04-02T03:04Z")},
                                 Period{at("2026-04-02T03:04Z"), {}}}) {
        JobFilter filter;
        filter.period = period;
        auto matching = jobs;
        std::erase_if(matching, [&](const JobSummary& job) { return !filter.matches(job); });
        sum.add(usage_of(matching, Grouping::account, period).total);
    }
    expect_same_amounts(sum, usage_of(jobs).total);
}

}  // namespace
}  // namespace sjoule::test::history
