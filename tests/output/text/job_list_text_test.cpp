#include "api/json/json.hpp"
#include "core/model/text.hpp"
#include "jobs/totals/summaries.hpp"
#include "output/text/history_text.hpp"

namespace sjoule::test::history {
namespace {

std::vector<JobSummary> job_and_array() {
    std::vector jobs{ran(7, "2026-01-04T08:00Z", 2h),
                     task(1),
                     task(11),
                     task(12),
                     task(13, 4h),
                     task(14, 6min, "FAILED"),
                     unstarted("PENDING")};
    set_energy(jobs[0], 2, Quality::accounting);
    jobs[0].used.cpu.efficiency = 0.9;
    jobs[5].waste.joules = jobs[5].used.energy.joules;
    jobs[6].name = "md-run";
    return jobs;
}

TEST(JobListText, ReadsLikeThis) {
    EXPECT_EQ(render_job_list(list_of(job_and_array()), {}, berlin()),
              "job   name    user   state      start        elapsed    energy       waste  CPU\n"
              "7     md-run  alice  COMPLETED  01-04 09:00       2h    *2 kWh           -  90%\n"
              "19_*  md-run  alice  mixed      01-05 11:00    7h 6m  7.10 kWh  >~0.10 kWh    -\n"
              "  tasks     9 PENDING, 4 COMPLETED, 1 FAILED\n"
              "  elapsed   6m to 4h, median 1h\n"
              "  energy    0.10 kWh to 4 kWh, median 1 kWh\n"
              "  outliers  19_13: elapsed 4h\n"
              "  failed    19_14\n"
              "\n"
              "Key      ~ is an estimate, in whole or in part. > is a lower bound, because some\n"
              "         figures are missing. * is Slurm's figure. An array's row is the sum of\n"
              "         its tasks. Times are UTC+01:00, in 2026.\n"
              "Total    15 jobs, 91.0 core-hours, *9.10 kWh, >~0.10 kWh of waste.\n");
}

TEST(JobListText, SummarisesUnfoldedArraysAfterTheTable) {
    const std::string text = render_job_list(list_of(job_and_array(), JobOrder::time, 6, false), {});
    EXPECT_LT(text.find("19_[2-10%3]"), text.find("Array 19"));
    EXPECT_TRUE(contains(text, "Array 19   md-run   alice\n  tasks     9 PENDING"));
    EXPECT_TRUE(contains(text, "1 row not shown: earlier."));
}

TEST(JobListText, FitsEightyColumnsWithEveryFigureAndSpellsOutControlCharacters) {
    std::vector jobs{ran(48'211'007, "2026-01-04", 134min), ran(48'211'008)};
    for (JobSummary& job : jobs) {
        set_energy(job, 48.25, Quality::estimated);
        job.waste.joules = 1.25 * joules_per_kwh;
        job.used.cpu.efficiency = job.used.memory.efficiency = job.gpu.utilization = 0.5;
    }
    jobs[0].name = "\x1b[2Ja name that goes on for far too long";
    const std::string text = render_job_list(list_of(jobs), {});
    for (const auto line : split(text, '\n')) EXPECT_LE(line.size(), 80U) << line;
    EXPECT_TRUE(contains(text, "\\x1b[2Ja"));
    EXPECT_TRUE(contains(text, "~48.2 kWh"));
    EXPECT_TRUE(contains(text, "Each row user alice, state COMPLETED"));
}

TEST(JobListText, MarksAnEnergyThatLacksSomeOfTheRun) {
    JobSummary job = ran(7);
    set_energy(job, 2, Quality::measured);
    job.partly_read = true;
    const std::string text = render_job_list(list_of({job}), {});
    EXPECT_TRUE(contains(text, ">2 kWh"));
    EXPECT_TRUE(contains(text, "> is a lower bound"));
}

TEST(JobListText, GivesASpreadInOneUnit) {
    std::vector jobs{task(1), task(2)};
    jobs[0].used.energy.joules = 1014;
    jobs[1].used.energy.joules = 4140;
    EXPECT_TRUE(contains(render_job_list(list_of(jobs), {}), "0.28 Wh to 1.15 Wh, median 0.72 Wh"));
}

TEST(JobListText, ShowsAnArraysGpusAndWhatItsFiguresRestOn) {
    std::vector jobs{task(1), task(2), task(3), task(4)};
    for (JobSummary& job : jobs) {
        set_gpus(job, 1);
        job.used.energy.coverage = 1;
    }
    for (const std::size_t i : {0U, 1U}) {
        jobs[i].metered_gpus = 1;
        jobs[i].gpu = {.boards = 1,
                       .shards = {},
                       .type = {},
                       .utilization = i == 0 ? 0.4 : 0.8,
                       .peak_utilization = {},
                       .memory_peak_bytes = 10 * gib,
                       .mean_watts = i == 0 ? 100 : 300};
    }
    jobs[3].used.energy.coverage = 0.2;
    const JobList list = parse_job_list_json(render_json(list_of(jobs))).value();
    const std::string text = render_job_list(list, {});
    for (const char* words :
         {">4 kWh", "60% [50%]", "80% of their node time had readings",
          "GPU       40% to 80%, median 60% (from 2 of 4 tasks)", "per GPU   100 W to 300 W", "GPU mem   10 GiB each"})
        EXPECT_TRUE(contains(text, words)) << words << '\n' << text;
    EXPECT_EQ(render_csv(only_columns(arrays_table(list),
                                      {"coverage", "energy_bound", "gpu_mean_watts", "most_gpu_memory_peak_bytes"})),
              "coverage,energy_bound,gpu_mean_watts,most_gpu_memory_peak_bytes\n0.8,lower,200,10737418240\n");
}

TEST(JobListText, MarksGpuUseFromAccountingAsAPeak) {
    JobSummary job = ran(7);
    job.gpu.peak_utilization = 0.99;
    const std::string text = render_job_list(list_of({job}), {});
    EXPECT_TRUE(contains(text, "<=99%"));
    EXPECT_TRUE(contains(text, "<= is GPU use at its peak"));
}

TEST(JobListText, KeepsTheArraysOfTwoClustersApart) {
    std::vector jobs{task(1), task(2), task(1), task(2)};
    jobs[0].cluster = jobs[1].cluster = "north";
    jobs[2].cluster = jobs[3].cluster = "south";
    EXPECT_EQ(render_csv(only_columns(arrays_table(list_of(jobs)), {"cluster", "tasks", "earlier_attempts"})),
              "cluster,tasks,earlier_attempts\nnorth,2,0\nsouth,2,0\n");
    EXPECT_TRUE(contains(render_job_list(list_of(jobs), {}), "19_*  south "));
    EXPECT_TRUE(contains(render_job_list(list_of(jobs, JobOrder::time, 0, false), {}), "alice   cluster south"));
    EXPECT_FALSE(contains(render_job_list(list_of({jobs[0]}), {}), "north"));
}

TEST(JobListText, SaysWhatToTryWhenEmpty) { EXPECT_TRUE(contains(render_job_list(list_of({}), {}), "fewer filters")); }

TEST(ArraysTable, HasARowForEachArray) {
    const Table table = arrays_table(list_of(job_and_array()));
    EXPECT_EQ(render_csv(only_columns(table, {"array", "tasks", "states", "joules", "median_elapsed_seconds",
                                              "most_joules", "most_peak_bytes", "outliers", "failed"})),
              "array,tasks,states,joules,median_elapsed_seconds,most_joules,most_peak_bytes,outliers,failed\n"
              "19,14,PENDING=9 COMPLETED=4 FAILED=1,25560000,3600,14400000,,19_13,19_14\n");
}

TEST(JobListJson, CarriesAllThatIsRendered) {
    for (const bool fold : {true, false}) {
        const JobList sent = list_of(job_and_array(), JobOrder::energy, 3, fold);
        const JobList received = parse_job_list_json(render_json(sent)).value();
        EXPECT_EQ(render_job_list(received, {}), render_job_list(sent, {}));
        EXPECT_EQ(arrays_table(received).rows, arrays_table(sent).rows);
    }
}

TEST(JobListJson, RefusesARowOfAnArrayThatIsNotThere) {
    JobList list = list_of(job_and_array());
    list.arrays.clear();
    EXPECT_FALSE(parse_job_list_json(render_json(list)));
}

}  // namespace
}  // namespace sjoule::test::history
