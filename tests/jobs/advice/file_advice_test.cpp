#include "jobs/advice/burdens.hpp"
#include "jobs/advice/case.hpp"
#include "jobs/advice/habits.hpp"

namespace sjoule::test {
namespace {

using enum FileCount;

Case doing(std::int64_t files, std::initializer_list<std::pair<FileCount, std::int64_t>> counts,
           FileSystemKind kind = FileSystemKind::shared) {
    Case example;
    FileSystemFigures system{"/scratch", "lustre", kind, {}, files, 4096};
    for (const auto& [which, count] : counts) system.counts[which] = count;
    example.job.files = {system};
    return example;
}

TEST(FileAdvice, NamesEachHarmAndSparesItsNearMiss) {
    EXPECT_TRUE(
        contains(doing(20'000, {{opens, 40'000}}).said(), "many-files: The job opened about 20,000 different files"));
    EXPECT_TRUE(contains(doing(200'000, {{opens, 200'000}}).said(), "harm other users' jobs"));
    EXPECT_EQ(doing(1999, {{opens, 4000}}).ids(), Ids{});
    EXPECT_EQ(doing(10, {{opens, 500'000}}).ids(), Ids{"rapid-opens"});
    EXPECT_EQ(doing(10, {{writes, 900'000}, {small_transfers, 800'000}}).ids(), Ids{"tiny-io"});
    EXPECT_EQ(doing(10, {{writes, 9'000'000}, {small_transfers, 800'000}}).ids(), Ids{});
    EXPECT_EQ(doing(10, {{locks, 8000}}).ids(), Ids{"file-locks"});
    EXPECT_EQ(doing(10, {{locks, 7000}}).ids(), Ids{});
}

TEST(FileAdvice, BlamesAnEnvironmentOnceAndSaysWhereTheEngineRuns) {
    const std::string said = doing(3000, {{opens, 3000}, {python_opens, 2500}}).said();
    EXPECT_TRUE(said.starts_with("python-environment")) << said;
    EXPECT_TRUE(contains(said, "outside the container"));
    EXPECT_EQ(doing(50'000, {{opens, 50'000}, {python_opens, 2500}}).ids(), (Ids{"python-environment", "many-files"}));
}

TEST(FileAdvice, NeverFlagsTheNodesOwnDisk) {
    for (const auto kind : {FileSystemKind::local, FileSystemKind::system}) {
        Case example =
            doing(1'000'000,
                  {{opens, 90'000'000}, {small_transfers, 90'000'000}, {locks, 900'000}, {python_opens, 9000}}, kind);
        example.job.files[0].largest_folder_bytes = gib;
        EXPECT_EQ(example.ids(), Ids{});
    }
    Case example = doing(10, {});
    example.job.files[0].largest_folder_bytes = 5 * bytes_per_mib;
    EXPECT_EQ(example.ids(), Ids{"crowded-folder"});
}

TEST(FileAdvice, TellsPollingFromALookNowAndThen) {
    Case example;
    example.job.used.io.slurm_queries = 120;
    EXPECT_EQ(example.ids(), Ids{});
    example.job.used.io.slurm_queries = 720;
    EXPECT_TRUE(
        contains(example.said(), "slurm-polling: The job ran squeue, sinfo, sacct or scontrol 720 times in 2h."));
}

TEST(FileAdvice, AddsUpAUsersJobsWithinTheWindow) {
    const auto habits_of = [](std::int64_t files, std::chrono::hours apart) {
        HabitFinder finder{{}};
        JobSummary job;
        job.user = "alice";
        job.elapsed_seconds = 3600;
        job.burdens = rules::burdens_of(doing(files, {{opens, files}}).job);
        for (int i = 0; i < 80; ++i) {
            job.start = noon + i * apart;
            finder.add(job);
        }
        return std::move(finder).finish(false);
    };
    const Habit habit = habits_of(1500, 1h).at(0);
    EXPECT_EQ(habit.id + " " + habit.level, "many-files harmful");
    EXPECT_TRUE(contains(habit.text, "80 jobs opened about 120,000 different files"));
    EXPECT_TRUE(habits_of(1500, 200h).empty());
    EXPECT_TRUE(habits_of(150, 1h).empty());
}

}  // namespace
}  // namespace sjoule::test
