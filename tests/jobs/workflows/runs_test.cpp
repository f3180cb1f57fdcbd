#include <gtest/gtest.h>

#include "jobs/workflows/pipeline.hpp"

namespace sjoule::test::history {
namespace {

TEST(Runs, TwoAtOnceStayApartByTheirIdsFoldersTagsOrUsers) {
    Pipeline all;
    for (const double minute : {0, 5}) {
        all.add("a", minute, 5, {.folder = "/p", .command = "/p/.snakemake/tmp.one/snakejob.a.1.sh"});
        all.add("a", minute * 100, 5, {.folder = "/p", .command = "/p/.snakemake/tmp.two/snakejob.a.1.sh"});
        all.add_nextflow("A", minute, 5);
        all.add_nextflow("A", minute, 5, "/other");
        all.add_nextflow("A", minute, 5).tag = "x";
        all.add_nextflow("A", minute, 5).user = "bob";
    }
    EXPECT_EQ(all.runs(), (RunSizes{{"snakemake-1", 2},
                                    {"snakemake-2", 2},
                                    {"nextflow-3", 2},
                                    {"nextflow-4", 2},
                                    {"nextflow-5", 2},
                                    {"x", 2},
                                    {"nextflow-6", 2}}));
    EXPECT_TRUE(all.run("snakemake-1")->notes.empty());
    EXPECT_NE(all.run("nextflow-3")->notes.at(0).find("cannot tell"), std::string::npos);
}

TEST(Runs, APauseEndsARunButALongJobOrAWaitingOneDoesNot) {
    Pipeline all;
    all.add_nextflow("A", 0, 600);
    all.add_nextflow("B", 609, 1);
    all.add_nextflow("C", 621, 1);
    JobSummary& waiting = all.add_nextflow("D", 622, 0);
    waiting.state = JobState::running;
    waiting.end.reset();
    all.add_nextflow("E", 900, 1);
    EXPECT_EQ(all.runs(), (RunSizes{{"nextflow-1", 2}, {"nextflow-3", 3}}));
    EXPECT_EQ(all.run("last")->sums.unfinished, 1);
}

TEST(Runs, WorkThatIsDoneAgainBeginsANewRunAndARetryDoesNot) {
    Pipeline all;
    all.add("snakejob.a.1.sh", 0, 1).state = JobState::failed;
    all.add("snakejob.a.1.sh", 1, 1);
    all.add("snakejob.a.1.sh", 2, 1);
    for (const double minute : {0, 3}) {
        all.add_nextflow("A_(s)", minute, 1);
        all.add_nextflow("B_(s)", minute + 1, 1);
        all.add_nextflow("B_(s)", minute + 2, 1);
    }
    EXPECT_EQ(all.runs(), (RunSizes{{"snakemake-1", 2}, {"snakemake-3", 1}, {"nextflow-4", 3}, {"nextflow-7", 3}}));
    EXPECT_EQ(all.run("2")->retries, 1);
    EXPECT_EQ(all.run("4")->retries, 0);
}

TEST(Runs, SaysThatTwoRunsAreMixedIfOneTaskRunsTwiceAtOnce) {
    Pipeline all;
    all.add("snakejob.a.1.sh", 0, 5);
    all.add("snakejob.a.1.sh", 1, 5);
    EXPECT_TRUE(all.run("last")->run.has_overlap);
    EXPECT_NE(all.run("last")->notes.at(0).find("two or more runs"), std::string::npos);
}

TEST(Runs, AJobWhoseTagOrFolderIsUnknownJoinsTheOnlyRunAroundIt) {
    Pipeline all;
    all.add_nextflow("A", 0, 10).tag = "x";
    all.add_nextflow("B", 11, 0).ran = false;
    all.add("nf-C", 5, 1, {}).tag = "x";
    EXPECT_EQ(all.runs(), (RunSizes{{"nextflow-1", 3}, {"x", 2}}));
    all.add_nextflow("A", 0, 10).tag = "y";
    EXPECT_EQ(all.runs().at("nextflow-2"), 1);
}

TEST(Runs, AJobThatSlurmHasNotToldOfJoinsTheRunBeforeItForNow) {
    Pipeline all;
    all.add("snakejob.a.1.sh", 0, 1, {.folder = "/p", .command = "/p/.snakemake/tmp.one/snakejob.a.1.sh"});
    JobSummary& fresh = all.add("snakejob.b.2.sh", 2, 1, {});
    fresh.submit.reset();
    fresh.state.reset();
    fresh.used.energy.coverage = 1;
    EXPECT_EQ(all.runs(), (RunSizes{{"snakemake-1", 2}}));
    EXPECT_NE(all.run("last")->notes.at(0).find("not yet heard from Slurm about 1"), std::string::npos);
}

TEST(Runs, APeriodChoosesWholeRunsAndATagsJobs) {
    Pipeline all;
    all.add_nextflow("A", 0, 60).tag = "x";
    all.add_nextflow("B", 60, 60).tag = "x";
    all.add_nextflow("A", 0, 1, "/early");
    HistoryQuery query;
    query.filter.period.since = at("2026-01-05T11:30Z");
    EXPECT_EQ(all.runs(query), (RunSizes{{"nextflow-1", 2}, {"x", 1}}));
}

TEST(Runs, AreNamedByIdUuidJobOrTagAndOnlyToThoseWhoMaySeeThem) {
    const std::string uuid = "0b9f3c1e-52aa-4d0e-9c41-7f2d6e8a1b35";
    Pipeline all;
    all.add("plain", 0, 1).tag = "last";
    all.add(uuid, 1, 1, {.comment = "rule_a"});
    all.add(uuid, 2, 1, {.comment = "rule_b"});
    for (const std::string id : {uuid.c_str(), "snakemake-2", "snakemake-3", "3", "last"})
        EXPECT_EQ(all.run(id).value().run.id, "snakemake-2") << id;
    for (const char* id : {"tag:last", "1"}) EXPECT_EQ(all.run(id).value().run.basis, RunBasis::tag) << id;
    EXPECT_FALSE(all.run("nextflow-2"));
    const Viewer bob{1001, false, {}, "bob"};
    EXPECT_EQ(all.run("snakemake-2", bob).error().message, Pipeline{}.run("snakemake-2", bob).error().message);
    all.add("plain", 0, 1).tag = "last";
    all.jobs.back().user = "bob";
    EXPECT_FALSE(all.run("tag:last"));
    EXPECT_EQ(all.run("tag:last", {1001, true, {}, "bob"}).value().run.user, "bob");
}

TEST(Runs, DoNotDependOnTheOrderOfTheJobsAndHaveEachJobOnce) {
    std::mt19937 random{20};
    Pipeline all;
    for (int i = 0; i < 400; ++i) {
        const std::string name =
            "snakejob.r" + std::to_string(random() % 3) + '.' + std::to_string(random() % 30) + ".sh";
        JobSummary& job = all.add(name, static_cast<double>(random() % 5000), static_cast<double>(random() % 20),
                                  {.folder = std::array{"/a", "/b", ""}.at(random() % 3)});
        if (random() % 5 == 0) job.state = JobState::failed;
    }
    const RunSizes sizes = all.runs();
    std::ranges::shuffle(all.jobs, random);
    EXPECT_EQ(all.runs(), sizes);
    std::int64_t jobs = 0;
    for (const auto& [id, size] : sizes) jobs += all.run(id).value().sums.tally.jobs;
    EXPECT_EQ(jobs, 400);
}

}  // namespace
}  // namespace sjoule::test::history
