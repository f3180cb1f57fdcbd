#include "jobs/requests/script_advice.hpp"

#include <gtest/gtest.h>

#include "jobs/requests/runs.hpp"

namespace sjoule::test::requests {
namespace {

constexpr std::array<std::uint32_t, 1> own_folder{7};

Result<ScriptAdvice> advised(const std::string& options, std::vector<JobSummary> jobs) {
    const BatchScript script = parse_batch_script("#!/bin/bash\n#SBATCH " + options + "\n").value();
    for (std::uint32_t number = 0; JobSummary & job : jobs) job.id = JobId{++number};
    return choose_earlier_runs(script, jobs, "ada", own_folder).map([&](const EarlierRuns& runs) {
        return advise_script(script, "job.sh", "job.sh", runs, sized(runs.jobs));
    });
}

// The new options, or the error.
std::string changes_for(const std::string& options, const std::vector<JobSummary>& jobs) {
    const auto advice = advised(options, jobs);
    if (!advice) return advice.error().message;
    std::string text;
    for (const OptionChange& change : advice->changes)
        text += (text.empty() ? "" : " ") + change.option + "=" + change.to;
    return text;
}

std::vector<JobSummary> usual_runs() { return times(9, run_of(1000 * mib)); }

TEST(ScriptAdvice, LowersMemoryAndTimeAndThenHasNoMoreToSay) {
    EXPECT_EQ(changes_for("--mem=8G -t 4:00:00", usual_runs()), "--mem=1200M --time=00:30:00");
    EXPECT_EQ(changes_for("--mem=1200M -t 30", usual_runs()), "");
    EXPECT_EQ(changes_for("--mem=1100M -t 11", usual_runs()), "");
}

TEST(ScriptAdvice, AddsOptionsWhereTheRunsHadADefault) {
    EXPECT_EQ(changes_for("-J a", usual_runs()), "--mem=1200M --time=00:30:00");
    JobSummary by_default = run_of(1000 * mib);
    by_default.demand.options = "--ntasks=1 DefMemPerCPU=8192M";
    EXPECT_EQ(changes_for("-t 30", times(9, by_default)), "--mem-per-cpu=1200M");
}

TEST(ScriptAdvice, GivesFewerCpusEnoughMemoryAndTime) {
    const auto runs = times(9, with_cpus(run_of(6 * gib, hour), 16, 3));
    EXPECT_EQ(changes_for("-c 16 --mem-per-cpu=512M -t 4:00:00", runs),
              "--cpus-per-task=4 --mem-per-cpu=2050M --time=03:00:00");
    EXPECT_EQ(changes_for("-c 16 -t 3:00:00", runs), "--cpus-per-task=4 --mem=8G");
    // The runs on 16 CPUs must not shorten the limit of the script that now has 4.
    EXPECT_EQ(changes_for("-c 4 --mem=8G -t 3:00:00", runs), "");
    EXPECT_EQ(changes_for("-c 16 --mem=8G -t 1:10:00", runs), "");
}

TEST(ScriptAdvice, KeepsCpusAndMemoryThatAStepOrAWholeNodeNeeds) {
    const auto runs = times(9, with_cpus(run_of(1000 * mib), 16, 3));
    EXPECT_EQ(changes_for("-c 16 --mem=8G -t 30\nsrun -c 16 a", runs), "");
    EXPECT_EQ(changes_for("--exclusive --mem=0 -t 30", runs), "");
    EXPECT_EQ(changes_for("-n 4 -c 4 --mem=1200M -t 30", runs), "");
}

TEST(ScriptAdvice, SizesMemoryByTheGpuAndOnSeveralNodes) {
    JobSummary job = with_cpus(run_of(2000 * mib), 8, 8);
    job.gpu_count = 2;
    EXPECT_EQ(changes_for("-c 8 -G 2 --mem-per-gpu=4G -t 30", times(9, job)), "--mem-per-gpu=1200M");
    job.gpu_count = 0;
    job.node_count = 2;
    job.numbered_steps = 1;
    EXPECT_EQ(changes_for("-n 8 --mem-per-cpu=1G -t 30", times(9, job)), "--mem-per-cpu=600M");
    EXPECT_EQ(changes_for("-N 2 --ntasks-per-node=4 --mem=4G -t 30", times(9, job)), "--mem=2400M");
    EXPECT_EQ(changes_for("-n 8 --mem=4G -t 30", times(9, job)), "");
}

TEST(ScriptAdvice, RaisesARequestThatRanOutAndLeavesOneThatWasRaised) {
    const auto runs =
        times(9, run_of(gib), {run_of(gib, 60, JobState::out_of_memory), run_of(gib, 4 * hour, JobState::timeout)});
    EXPECT_EQ(changes_for("--mem=8G -t 4:00:00", runs), "--mem=12G --time=08:00:00");
    EXPECT_EQ(changes_for("--mem=64G -t 2-0", runs), "");
    EXPECT_EQ(changes_for("--mem=500M -t 5", usual_runs()), "--mem=1200M --time=00:30:00");
}

TEST(ScriptAdvice, TakesTheStepOfAJobsReportWhereTheNeedIsUnknown) {
    JobSummary killed = run_of(200 * mib, 5, JobState::out_of_memory);
    killed.used.memory.allocated_bytes = 200 * mib;
    EXPECT_EQ(changes_for("--mem=200 -t 30", {killed}), "--mem=1G");
    const std::string text = render_script_advice(*advised("--mem=200 -t 30", {killed}));
    for (const char* part :
         {"named \"job.sh\".\n", "needed at least 200 MiB", "unknown, so raise the request in steps"})
        EXPECT_TRUE(says({text}, part)) << text;
}

TEST(ScriptAdvice, LeavesTimeForASignalAndForTheLeastLimit) {
    EXPECT_EQ(changes_for("--mem=1200M -t 4:00:00 --signal=B:USR1@3600", usual_runs()), "--time=01:30:00");
    EXPECT_EQ(changes_for("--mem=1200M -t 4:00:00 --time-min=120", usual_runs()), "--time=02:00:00");
}

TEST(EarlierRuns, AreThoseOfTheScriptsFolderIfThereAreAny) {
    JobSummary here = run_of(1000 * mib);
    here.workflow.folder_hash = own_folder.front();
    JobSummary elsewhere = run_of(3000 * mib);
    elsewhere.workflow.folder_hash = 8;
    EXPECT_EQ(changes_for("--mem=8G -t 30", times(9, here, {elsewhere})), "--mem=1200M");
    EXPECT_TRUE(advised("--mem=8G", {here})->notes.empty());
    EXPECT_TRUE(says(advised("--mem=8G", {elsewhere})->notes, "by their name alone"));
}

TEST(EarlierRuns, AreThoseOfTheScriptsSize) {
    JobSummary large = with_cpus(run_of(7 * gib), 8, 8);
    large.partition = "cpu";
    EXPECT_EQ(changes_for("--mem=8G -t 30", times(3, large, usual_runs())), "--mem=1200M");
    EXPECT_TRUE(says(advised("--mem=8G", times(3, large, usual_runs()))->notes, "leaves out 3 runs"));
    for (const char* options : {"-c 16", "-N 2 -c 4", "-c 8 -p slow"})
        EXPECT_TRUE(says({changes_for(options, {large})}, "Run it once as it is")) << options;
}

TEST(EarlierRuns, AreThoseOfOneUser) {
    auto runs = times(2, run_of(gib));
    runs[0].user = "lin";
    runs[1].user = "max";
    EXPECT_TRUE(says({changes_for("-t 5", runs)}, "--user"));
    runs[1].user = "ada";
    EXPECT_EQ(advised("-t 5", runs)->job_ids, std::vector<std::string>{"2"});
    EXPECT_TRUE(says({changes_for("-t 5", {})}, "no earlier run"));
}

TEST(EarlierRuns, AreTheLatestHundredSubmissions) {
    const auto ids = advised("-t 5", times(150, run_of(gib)))->job_ids;
    EXPECT_EQ(ids.size(), 100U);
    EXPECT_EQ(ids.front(), "51");
}

}  // namespace
}  // namespace sjoule::test::requests
