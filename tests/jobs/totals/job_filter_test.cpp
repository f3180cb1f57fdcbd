#include "jobs/totals/job_filter.hpp"

#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

bool is_in(const Period& period, const JobSummary& job) {
    JobFilter filter;
    filter.period = period;
    return filter.matches(job);
}

bool is_named(std::string_view id, const JobSummary& job) {
    JobFilter filter;
    filter.ids = {parse_job_id(id).value()};
    return filter.matches(job);
}

TEST(JobFilter, NeedsOneEntryOfEveryList) {
    JobFilter filter;
    filter.users = {"bob", "alice"};
    filter.accounts = {"chem"};
    EXPECT_TRUE(filter.matches(ran(1)));
    filter.partitions = {"gpu"};
    EXPECT_FALSE(filter.matches(ran(1)));
    filter.partitions = {"standard"};
    filter.states = {JobState::failed};
    EXPECT_FALSE(filter.matches(ran(1)));
}

TEST(JobFilter, FindsAPartOfANameInAnyCase) {
    JobSummary job = ran(1);
    job.name = "MD-run[1]";
    const auto finds = [&](const char* part) {
        JobFilter filter;
        filter.name_part = part;
        EXPECT_TRUE(filter.uses_labels());
        return filter.matches(job);
    };
    for (const char* part : {"md", "RUN[1]", "md*]"}) EXPECT_TRUE(finds(part)) << part;
    for (const char* part : {"mdrun", "run*"}) EXPECT_FALSE(finds(part)) << part;
}

TEST(JobFilter, FindsTasksByTheirArrayAndInsideAWaitingRecord) {
    EXPECT_TRUE(is_named("19", task(4)));
    EXPECT_TRUE(is_named("19_4", task(4)));
    EXPECT_FALSE(is_named("19_5", task(4)));
    EXPECT_FALSE(is_named("19+4", task(4)));
    EXPECT_TRUE(is_named("19_10", unstarted("PENDING")));
    EXPECT_FALSE(is_named("19_11", unstarted("PENDING")));
}

TEST(JobFilter, TakesAnUnknownEfficiencyForNeitherBelowNorAbove) {
    JobSummary job = ran(1);
    const auto holds = [&](const EfficiencyBound& bound) {
        JobFilter filter;
        filter.bounds = {bound};
        return filter.matches(job);
    };
    EXPECT_FALSE(holds({Efficiency::cpu, true, 0.5}));
    EXPECT_FALSE(holds({Efficiency::cpu, false, 0.5}));
    job.used.cpu.efficiency = 0.5;
    job.time.limit_seconds = 4 * 3600;
    EXPECT_FALSE(holds({Efficiency::cpu, true, 0.5}));
    EXPECT_TRUE(holds({Efficiency::cpu, false, 0.5}));
    EXPECT_TRUE(holds({Efficiency::time, true, 0.26}));
    EXPECT_FALSE(holds({Efficiency::time, true, 0.25}));
}

TEST(JobFilter, LeavesOutAJobThatOnlyTouchesThePeriod) {
    EXPECT_FALSE(is_in({at("2026-01-05T11:00Z"), {}}, ran(1)));
    EXPECT_TRUE(is_in({at("2026-01-05T10:59Z"), {}}, ran(1)));
    EXPECT_FALSE(is_in({{}, at("2026-01-05T10:00Z")}, ran(1)));
    EXPECT_TRUE(is_in({at("2026-01-05T10:00Z"), {}}, ran(1, "2026-01-05T10:00Z", 0s)));
}

TEST(JobFilter, PlacesAJobWithOneKnownEndByItsElapsedTime) {
    JobSummary job = ran(1);
    job.end.reset();
    EXPECT_TRUE(is_in({at("2026-01-05T10:30Z"), {}}, job));
    job = ran(1);
    job.start.reset();
    EXPECT_TRUE(is_in({{}, at("2026-01-05T10:30Z")}, job));
    job.end.reset();
    EXPECT_FALSE(is_in({{}, at("2030-01-01")}, job));
    EXPECT_TRUE(is_in({}, job));
}

TEST(JobFilter, KeepsAWaitingJobInEveryLaterPeriod) {
    EXPECT_TRUE(is_in({at("2026-06-01"), {}}, unstarted("PENDING")));
    EXPECT_FALSE(is_in({at("2026-06-01"), {}}, unstarted("CANCELLED")));
    EXPECT_FALSE(is_in({{}, at("2026-01-01")}, unstarted("PENDING")));
}

}  // namespace
}  // namespace sjoule::test::history
