#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

using Ids = std::vector<std::string>;

Ids ids_in(const auto& rows) {
    Ids ids;
    for (const auto& row : rows) ids.push_back(row.id);
    return ids;
}

std::map<Text, std::int64_t> states_of(const ArraySummary& array) {
    std::map<Text, std::int64_t> states;
    for (const auto& [state, tasks] : array.states) states[text_of(state)] = tasks;
    return states;
}

JobPage page_of(const std::vector<JobSummary>& jobs, JobOrder order, std::size_t most, std::string_view after) {
    JobPager pager{order, most, after};
    for (const JobSummary& job : jobs) pager.add(job);
    return std::move(pager).finish();
}

TEST(JobListing, KeepsTheLatestOldestFirst) {
    const JobList list = list_of({ran(1, "2026-01-03"), ran(2, "2026-01-01"), ran(3, "2026-01-02")}, JobOrder::time, 2);
    EXPECT_EQ(ids_in(list.rows), (Ids{"3", "1"}));
    EXPECT_EQ(list.more_rows, 1);
}

TEST(JobListing, PutsTheLargestFirstAndTheUnknownAfterZero) {
    std::vector jobs{ran(1), ran(2), ran(3), ran(4)};
    jobs[1].waste.joules = 0;
    jobs[2].waste.joules = 0.5;
    jobs[3].waste.joules = 7e9;
    EXPECT_EQ(ids_in(list_of(jobs, JobOrder::waste).rows), (Ids{"4", "3", "2", "1"}));
    EXPECT_EQ(ids_in(list_of(jobs, JobOrder::waste, 1).rows), Ids{"4"});
}

TEST(JobListing, RanksAFoldedArrayByItsSum) {
    const std::vector jobs{task(1), task(2), task(3), ran(7, "2026-01-01", 2h)};
    const JobList folded = list_of(jobs, JobOrder::energy);
    EXPECT_EQ(ids_in(folded.rows), (Ids{"19_*", "7"}));
    EXPECT_EQ(folded.rows[0].joules, 3 * joules_per_kwh);

    const JobList unfolded = list_of(jobs, JobOrder::energy, 2, false);
    EXPECT_EQ(ids_in(unfolded.rows), (Ids{"7", "19_1"}));
    EXPECT_EQ(unfolded.arrays.at(0).tasks, 3);
}

TEST(JobListing, KeepsApartTheArraysOfTwoUsersWithOneNumber) {
    JobSummary bobs = task(2);
    bobs.user = "bob";
    EXPECT_EQ(ids_in(list_of({task(1), bobs}).rows), (Ids{"19_1", "19_2"}));
}

TEST(ArraySummary, CountsWaitingTasksWithoutThoseThatHaveSinceStarted) {
    const auto states = [](const std::vector<JobSummary>& jobs) { return states_of(list_of(jobs).arrays.at(0)); };
    using States = std::map<Text, std::int64_t>;
    EXPECT_EQ(states({task(1), unstarted("PENDING")}), (States{{"COMPLETED", 1}, {"PENDING", 9}}));
    EXPECT_EQ(states({task(1), task(2), unstarted("PENDING")}), (States{{"COMPLETED", 2}, {"PENDING", 8}}));
}

TEST(ArraySummary, CountsARequeuedTaskOnceAndAllItsEnergy) {
    JobSummary first = task(1, 2h, "NODE_FAIL");
    first.start = *first.start - 24h;
    for (const auto& jobs : {std::vector{first, task(1)}, std::vector{task(1), first}}) {
        const ArraySummary array = list_of(jobs).arrays.at(0);
        EXPECT_EQ(states_of(array), (std::map<Text, std::int64_t>{{"COMPLETED", 1}}));
        EXPECT_EQ(array.earlier_attempts, 1);
        EXPECT_EQ(array.failed_count, 0);
        EXPECT_EQ(array.tally.kwh(), 3);
    }
}

TEST(ArraySummary, SpreadsOverTheTasksThatEnded) {
    const ArraySummary array =
        list_of({task(1, 40s), task(2, 10s), task(3, 100s), task(4, 20s), task(5, 1s, "RUNNING")}).arrays.at(0);
    const Spread elapsed = array.spreads[index_of(TaskFigure::elapsed_seconds)].value();
    EXPECT_EQ(std::tuple(elapsed.least, elapsed.median, elapsed.most), std::tuple(10, 30, 100));
    EXPECT_FALSE(array.spreads[index_of(TaskFigure::peak_bytes)]);
}

TEST(ArraySummary, NamesTheFurthestOutliersAndFailuresApart) {
    std::vector<JobSummary> jobs;
    jobs.reserve(20);
    for (std::uint32_t index = 0; index < 20; ++index) jobs.push_back(task(index, 600s + 1s * index));
    jobs[3] = task(3, 1900s);
    jobs[5] = task(5, 60s);
    jobs[8] = task(8, 1s, "FAILED");
    jobs[9] = task(9, 900s);
    const ArraySummary array = list_of(jobs).arrays.at(0);
    EXPECT_EQ(ids_in(array.outliers), (Ids{"19_5", "19_3"}));
    EXPECT_EQ(array.failed, Ids{"19_8"});
}

TEST(ArraySummary, FindsNoOutlierInAWideSpreadOrAmongTinyTasks) {
    EXPECT_EQ(list_of({task(1, 1h), task(2, 3h), task(3, 5h), task(4, 8h), task(5, 11h)}).arrays.at(0).outlier_count,
              0);
    std::vector tiny{task(1, 1s), task(2, 1s), task(3, 1s), task(4, 1s), task(5, 3s)};
    for (JobSummary& job : tiny) job.used.energy.joules = *job.elapsed_seconds * 20;
    EXPECT_EQ(list_of(tiny).arrays.at(0).outlier_count, 0);
}

TEST(JobPager, GivesEachJobOnceInTheOrderOfTheList) {
    auto jobs = random_jobs(3, 120);
    std::mt19937 random{4};
    for (const JobOrder order : {JobOrder::time, JobOrder::energy, JobOrder::waste}) {
        for (const std::size_t most : {0U, 7U, 60U, 120U}) {
            Ids paged;
            std::string cursor;
            do {
                std::shuffle(jobs.begin(), jobs.end(), random);
                const JobPage page = page_of(jobs, order, most, cursor);
                ASSERT_FALSE(page.jobs.empty());
                ASSERT_LE(page.jobs.size(), most == 0 ? jobs.size() : most);
                for (const JobHandle& handle : page.jobs) paged.push_back(std::to_string(handle.key));
                cursor = page.next;
            } while (!cursor.empty() && paged.size() <= jobs.size());
            EXPECT_EQ(paged, ids_in(list_of(jobs, order).rows));
        }
    }
}

TEST(JobPager, TellsApartAttemptsThatAreAlikeInAllElse) {
    std::vector jobs{ran(1), ran(1)};
    jobs[1].handle.attempt = 1;
    const JobPage first = page_of(jobs, JobOrder::energy, 1, "");
    EXPECT_EQ(page_of(jobs, JobOrder::energy, 1, first.next).jobs, std::vector{jobs[1].handle});
}

TEST(JobPager, FollowsOnlyACursorOfItsOwnOrder) {
    const std::vector jobs{ran(1), ran(2)};
    const std::string cursor = page_of(jobs, JobOrder::energy, 1, "").next;
    EXPECT_TRUE(is_cursor(cursor, JobOrder::energy));
    EXPECT_FALSE(is_cursor(cursor, JobOrder::time));
    EXPECT_TRUE(page_of(jobs, JobOrder::time, 1, cursor).jobs.empty());
    for (const char* text : {"", "7", "time.1.2.3.4", "time.1.2.3.4.x", "size.1.2.3.4.5", "time.1.2.3.4.5.6"}) {
        EXPECT_FALSE(is_cursor(text, JobOrder::time)) << text;
    }
}

}  // namespace
}  // namespace sjoule::test::history
