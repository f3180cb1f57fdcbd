#include "jobs/merge/accounted.hpp"
#include "jobs/totals/usage.hpp"

namespace sjoule::test {
namespace {

// A job of 8 CPUs for two hours, with a batch step that has these further cells.
Job eight_cpus(const std::string& columns, const std::string& of_job, const std::string& of_step) {
    return Accounted{"JobID|State|Elapsed|Timelimit|NTasks|AllocTRES|" + columns +
                     "\n1|COMPLETED|02:00:00|03:00:00||cpu=8,mem=16G,node=1|" + of_job +
                     "\n1.batch|COMPLETED|02:00:00||1|cpu=8,mem=16G,node=1|" + of_step + "\n"}
        .job(1);
}

TEST(AccountedUse, CpuTimeComesFromWhicheverColumnHasIt) {
    for (const auto& [column, cell] : {std::pair{"TRESUsageInTot", "cpu=15:12:00,energy=0,mem=12G"},
                                       {"TRESUsageInAve", "cpu=15:12:00,mem=12G"},
                                       {"TRESUsageInMax", "cpu=15:12:00,mem=12G"},
                                       {"AveCPU", "15:12:00"}}) {
        const Job job = eight_cpus(std::string{"TotalCPU|"} + column, "00:00:00|", std::string{"00:00:00|"} + cell);
        EXPECT_EQ(job.used.cpu.efficiency, 0.95) << column;
        EXPECT_EQ(advice_of(job), "") << column;
    }
    EXPECT_EQ(eight_cpus("TotalCPU|UserCPU|SystemCPU", "00:00:00|15:00:00|00:12:00", "00:00:00|15:00:00|00:12:00")
                  .used.cpu.efficiency,
              0.95);
    EXPECT_EQ(eight_cpus("AveRSS", "", "12G").used.memory.efficiency, 0.75);
}

TEST(AccountedUse, AZeroThatMeansNotGatheredIsUnknownAndLeadsToNoWasteOrAdvice) {
    for (const char* peak : {"", "0", "12G"}) {
        const Job job = eight_cpus("TotalCPU|MaxRSS", "00:00:00|", std::string{"00:00:00|"} + peak);
        EXPECT_EQ(job.used.cpu.seconds, std::nullopt) << peak;
        EXPECT_EQ(job.steps.at(0).used.cpu.seconds, std::nullopt) << peak;
        EXPECT_EQ(job.waste.joules, std::nullopt) << peak;
        EXPECT_EQ(advice_of(job), "") << peak;
    }
    EXPECT_EQ(eight_cpus("TotalCPU|MaxRSS", "00:00:00|", "00:00:00|900K").used.cpu.efficiency, 0);
    EXPECT_EQ(eight_cpus("TotalCPU|MaxRSS", "00:00.005|", "00:00.005|").used.cpu.seconds, 0.005);
}

TEST(AccountedUse, StepsTooShortToBeSampledShowNothingOfMemory) {
    const std::string job =
        "JobID|State|ElapsedRaw|NTasks|AllocTRES|MaxRSS\n1|COMPLETED|600||cpu=1,mem=64G,node=1|\n1.batch|COMPLETED|600|"
        "1|cpu=1|5M\n";
    EXPECT_EQ(Accounted{job}.job(1).used.memory.peak_bytes, 5 * mib);
    EXPECT_EQ(Accounted{job + "1.0|COMPLETED|20|1|cpu=1|0\n"}.job(1).used.memory.peak_bytes, std::nullopt);
    EXPECT_EQ(Accounted{job + "1.0|COMPLETED|20|1|cpu=1|40G\n"}.job(1).used.memory.peak_bytes, 40 * gib);
}

TEST(AccountedUse, CpuTimeThatCannotBeTrueIsNamedAndStaysOutOfTotals) {
    const Accounted jobs{
        "JobID|State|Elapsed|NTasks|AllocCPUS|TotalCPU\n"
        "113|COMPLETED|00:26:00||2|1-16:00:00\n113.batch|COMPLETED|00:26:00|1|2|1-16:00:00\n"
        "114|COMPLETED|02:00:00||8|01:36:00\n114.batch|COMPLETED|02:00:00|1|8|01:36:00\n"};
    EXPECT_EQ(jobs.job(113).used.cpu.seconds, std::nullopt);
    EXPECT_EQ(jobs.job(113).steps.at(0).used.cpu.seconds, std::nullopt);
    EXPECT_EQ(codes_of(jobs.job(113)), "no-slurm-energy slurm-cpu-time-rejected");
    EXPECT_DOUBLE_EQ(jobs.total().cpu_efficiency.value().value(), 0.1);
    // Where Slurm counts cores, both threads of each can be busy.
    EXPECT_EQ(eight_cpus("TotalCPU", "1-07:00:00", "1-07:00:00").used.cpu.efficiency, 1.9375);
}

TEST(AccountedUse, WhatCannotBeTrueIsRejectedWhicheverColumnsTheDumpHas) {
    for (const char* text :
         {"JobID|ConsumedEnergyRaw\n1|90000000000000\n", "JobID|Elapsed|ConsumedEnergyRaw\n1|01:00:00|900000000000\n",
          "JobID|NNodes|Timelimit|ConsumedEnergyRaw\n1|1|01:00:00|900000000\n",
          "JobID|NodeList|Start|End|ConsumedEnergy\n1|n1|1800000000|1800003600|900M\n",
          "JobID|NNodes|Elapsed|ConsumedEnergyRaw\n1|4|10:00:00|700\n"}) {
        const Job job = Accounted{text}.job(1);
        EXPECT_EQ(job.used.energy.joules, std::nullopt) << text;
        EXPECT_EQ(codes_of(job), "slurm-energy-rejected") << text;
    }
    const Accounted busy{"JobID|NCPUS|Elapsed|TotalCPU|ConsumedEnergyRaw\n1|128|10:00:00|50-00:00:00|262000\n"};
    EXPECT_EQ(codes_of(busy.job(1)), "slurm-energy-rejected");
    for (const char* text : {"JobID|NNodes|Elapsed|TotalCPU\n1|1|00:01:00|100-00:00:00\n",
                             "JobID|NCPUS|Timelimit|TotalCPU\n1|1|01:00:00|100-00:00:00\n"})
        EXPECT_EQ(Accounted{text}.job(1).used.cpu.seconds, std::nullopt) << text;
    for (const char* text :
         {"JobID|ReqMem|MaxRSS\n1|100G|\n1.batch||470G\n", "JobID|NNodes|MaxRSS\n1|1|\n1.batch|1|16000T\n"}) {
        const Job job = Accounted{text}.job(1);
        EXPECT_EQ(job.used.memory.peak_bytes, std::nullopt) << text;
        EXPECT_EQ(job.steps.at(0).used.memory.peak_bytes, std::nullopt) << text;
        EXPECT_EQ(codes_of(job), "no-slurm-energy slurm-memory-rejected") << text;
    }
}

TEST(AccountedUse, GpuUseAndMemoryAreSlurmsPeaks) {
    const Accounted jobs{
        "JobID|State|Elapsed|NTasks|AllocTRES|TRESUsageInTot\n1|COMPLETED|02:00:00||cpu=8,gres/gpu:a100=4,gres/gpu=4|\n"
        "1.batch|COMPLETED|02:00:00|1|cpu=8|gres/gpumem=120G,gres/gpuutil=396,mem=40G\n"};
    for (const GpuTotals& gpu : {jobs.job(1).gpu, jobs.summaries().at(0).gpu}) {
        EXPECT_EQ(gpu.peak_utilization, 0.99);
        EXPECT_EQ(gpu.utilization, std::nullopt);
        EXPECT_EQ(gpu.memory_peak_bytes, 120 * gib);
        EXPECT_EQ(gpu.boards, 4);
    }
}

TEST(AccountedUse, NoGpuUseAtAllIsUnknownUnlessAnotherJobShowsThatSlurmReadsGpus) {
    const auto rows = [](const std::string& id, const std::string& used) {
        return id + "|COMPLETED|02:00:00||cpu=8,gres/gpu=1|\n" + id + ".batch|COMPLETED|02:00:00|1|cpu=8|" + used +
               "\n";
    };
    const std::string idle =
        "JobID|State|Elapsed|NTasks|AllocTRES|TRESUsageInTot\n" + rows("1", "gres/gpumem=0,gres/gpuutil=0");
    const Job alone = Accounted{idle}.job(1);
    EXPECT_EQ(alone.gpu.peak_utilization, std::nullopt);
    EXPECT_EQ(alone.waste.joules, std::nullopt);
    EXPECT_EQ(advice_of(alone), "");
    EXPECT_EQ(Accounted{idle + rows("2", "gres/gpumem=2G,gres/gpuutil=70")}.job(1).gpu.peak_utilization, 0);
    EXPECT_EQ(Accounted{idle + rows("2", "gres/gpumem=2G,gres/gpuutil=4000")}.job(2).gpu.peak_utilization,
              std::nullopt);
    // The site began to account for GPUs after this job.
    const std::string unlisted = replaced(rows("3", "gres/gpumem=2G,gres/gpuutil=70"), ",gres/gpu=1", "");
    EXPECT_EQ(Accounted{idle + unlisted}.job(3).gpu_count, std::nullopt);
}

TEST(AccountedUse, AStepWhoseCpuTimeWasLostMakesTheJobsUnknown) {
    const std::string job =
        "JobID|State|Elapsed|NTasks|AllocCPUS|TotalCPU|MaxRSS\n1|TIMEOUT|10:00:00||64|00:00:02|\n"
        "1.batch|CANCELLED|10:00:00|1|64|00:00:02|9M\n1.0|CANCELLED|10:00:00|64|64|00:00:00|";
    EXPECT_EQ(Accounted{job + "2G\n"}.job(1).used.cpu.seconds, std::nullopt);
    EXPECT_EQ(Accounted{job + "\n"}.job(1).waste.joules, std::nullopt);
    EXPECT_EQ(Accounted{job + "900K\n"}.job(1).used.cpu.seconds, 2);
}

TEST(AccountedUse, WorkOnOtherNodesWithoutSrunIsNotTakenForIdleness) {
    const auto with_cpu_time = [](const std::string& time) {
        return Accounted{"JobID|State|Elapsed|AllocTRES|TotalCPU\n1|COMPLETED|01:00:00|cpu=16,node=4|" + time +
                         "\n1.batch|COMPLETED|01:00:00|cpu=4,node=1|04:00:00\n"};
    };
    const Accounted unseen = with_cpu_time("04:00:00");
    EXPECT_EQ(unseen.job(1).used.cpu.seconds, 4 * 3600);
    EXPECT_EQ(unseen.job(1).used.cpu.efficiency, 0.25);
    EXPECT_EQ(codes_of(unseen.job(1)), "no-slurm-energy no-srun-step");
    EXPECT_EQ(unseen.total().wasted_joules.value(), std::nullopt);
    EXPECT_GT(with_cpu_time("12:00:00").job(1).waste.joules, 0);
}

TEST(AccountedUse, ThePeaksOfStepsThatOverlapAreAddedWithOrWithoutTheirStarts) {
    const auto four_steps = [](const std::string& start_column, std::int64_t apart) {
        std::string text = "JobID|State|ElapsedRaw|NTasks|AllocTRES|TRESUsageInTot|" + start_column + "\n1|COMPLETED|" +
                           std::to_string(3600 + 3 * apart) + "||cpu=16,gres/gpu=4,mem=128G,node=1||1800000000\n";
        for (int step = 0; step < 4; ++step) {
            text += "1." + std::to_string(step) +
                    "|COMPLETED|3600|1|cpu=4,node=1|gres/gpumem=30G,gres/gpuutil=95,mem=28G|" +
                    std::to_string(1'800'000'000 + step * apart) + "\n";
        }
        return Accounted{text}.job(1);
    };
    for (const char* column : {"Start", "Eligible"}) {
        const Job together = four_steps(column, 0);
        EXPECT_EQ(together.used.memory.efficiency, 0.875) << column;
        EXPECT_EQ(together.gpu.memory_peak_bytes, 120 * gib) << column;
        EXPECT_EQ(together.gpu.peak_utilization, 0.95) << column;
        EXPECT_EQ(codes_of(together), "no-slurm-energy steps-overlap") << column;
        const Job in_turn = four_steps(column, 3599);
        EXPECT_EQ(in_turn.used.memory.peak_bytes, 28 * gib) << column;
        EXPECT_EQ(in_turn.gpu.peak_utilization, 0.2375) << column;
    }
}

const std::string resized_heading = "JobID|State|Submit|Start|End|Elapsed|NTasks|NodeList|AllocTRES|TotalCPU\n";
const std::string first_size =
    "150|RESIZING|2026-03-02T07:00:00|2026-03-02T08:00:00|2026-03-02T16:00:00|08:00:00||c[01-02]|cpu=64,mem=128G,node="
    "2|21-08:00:00\n"
    "150.batch|RESIZING|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T16:00:00|08:00:00|1|c01|cpu=32,mem=64G,node="
    "1|00:00:00\n"
    "150.0|COMPLETED|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T16:00:00|08:00:00|64|c[01-02]|cpu=64,mem=128G,"
    "node=2|21-08:00:00\n";
// As Slurm 22.05 writes it, with the first Start.
const std::string second_size =
    "150|COMPLETED|2026-03-02T16:00:00|2026-03-02T08:00:00|2026-03-02T18:00:00|10:00:00||c01|cpu=32,mem=64G,node=1|2-"
    "16:00:00\n"
    "150.1|COMPLETED|2026-03-02T16:00:00|2026-03-02T16:00:00|2026-03-02T18:00:00|02:00:00|32|c01|cpu=32,mem=64G,node=1|"
    "2-16:00:00\n";

TEST(ResizedJob, CountsOnceAtEachSizeForItsTime) {
    const std::string with_its_own_start =
        replaced(second_size, "08:00:00|2026-03-02T18:00:00|10:00:00", "16:00:00|2026-03-02T18:00:00|02:00:00");
    const std::string as_dumped = resized_heading + first_size + second_size;
    const std::string reversed = resized_heading + second_size + first_size;
    const std::string restarted = resized_heading + first_size + with_its_own_start;
    for (const std::string& text :
         {as_dumped, reversed, restarted, replaced(as_dumped, "Submit", "Eligible"), as_dumped + as_dumped}) {
        SCOPED_TRACE(text);
        const Accounted jobs{text};
        const Job job = jobs.job(150);
        EXPECT_EQ(jobs.total().jobs, 1);
        EXPECT_NEAR(jobs.total().core_hours.amount, 64 * 8 + 32 * 2, 1e-3);
        EXPECT_EQ(job.state, JobState::completed);
        EXPECT_EQ(job.elapsed_seconds, 36'000);
        EXPECT_EQ(job.cpus, 64);
        EXPECT_EQ(job.used.cpu.efficiency, 1);
        EXPECT_EQ(job.steps.size(), 3U);
        EXPECT_EQ(advice_of(job), "");
    }
}

TEST(ResizedJob, EachPeriodGetsWhatItHeldThen) {
    const JobSummary job = Accounted{resized_heading + first_size + second_size}.summaries().at(0);
    const auto usage = [&](Grouping by, const Period& period) {
        UsageTotals totals{by, period, {}, {}, {}};
        totals.add(job);
        return std::move(totals).finish();
    };
    EXPECT_NEAR(usage(Grouping::user, {*job.start + 7h, {}}).total.core_hours.amount, 64 + 2 * 32, 1e-3);
    const UsageReport hours = usage(Grouping::hour, {});
    ASSERT_EQ(hours.groups.size(), 10U);
    for (std::size_t hour = 0; hour < 10; ++hour)
        EXPECT_NEAR(hours.groups[hour].tally.core_hours.amount, hour < 8 ? 64 : 32, 1e-3) << hour;
}

TEST(ResizedJob, WithoutTimesItsHoursAreUnknownIfTheLaterRecordCanIncludeTheEarlier) {
    const std::string first = "JobID|State|Elapsed|AllocCPUS\n150|RESIZING|08:00:00|64\n";
    EXPECT_NEAR(Accounted{first + "150|COMPLETED|02:00:00|32\n"}.total().core_hours.amount, 576, 1e-3);
    const Accounted unclear{first + "150|COMPLETED|10:00:00|32\n"};
    EXPECT_EQ(unclear.total().core_hours.value(), std::nullopt);
    EXPECT_EQ(codes_of(unclear.job(150)), "no-slurm-energy resizing-undated");
}

TEST(ResizedJob, HasNoCpuEfficiencyIfSlurmLostTheStepThatMayHaveDoneTheWork) {
    const Job job = Accounted{resized_heading + replaced(first_size, "21-08:00:00", "01:00:00") + second_size}.job(150);
    EXPECT_EQ(job.used.cpu.seconds, std::nullopt);
    EXPECT_EQ(job.waste.joules, std::nullopt);
    EXPECT_EQ(advice_of(job), "");
    EXPECT_EQ(codes_of(job), "no-slurm-energy unrecorded-steps");
}

TEST(ResizedJob, AnEarlierSizeThatSlurmOverwroteIsSaidToBeAnEstimate) {
    const std::string overwritten =
        "JobID|State|Submit|Start|End|AllocTRES|NodeList\n"
        "2|RESIZING|2026-06-01T05:00:00|2026-06-01T05:00:00|2026-06-01T06:00:00|cpu=2,node=1|n[1-2]\n"
        "2|COMPLETED|2026-06-01T06:00:00|2026-06-01T05:00:00|2026-06-01T07:00:00|cpu=2,node=1|n1\n";
    const Accounted estimated{overwritten};
    EXPECT_NEAR(estimated.total().core_hours.amount, 6, 1e-3);
    EXPECT_EQ(codes_of(estimated.job(2)), "no-slurm-energy earlier-size-estimated");

    const Accounted kept{replaced(overwritten, "cpu=2,node=1|n[1-2]", "cpu=5,node=2|n[1-2]")};
    EXPECT_NEAR(kept.total().core_hours.amount, 7, 1e-3);
    EXPECT_EQ(codes_of(kept.job(2)), "no-slurm-energy");
}

TEST(ResizedJob, ItsLastRecordAloneCountsOnlyItsOwnTimeAndSaysSo) {
    const Job job = Accounted{resized_heading + second_size}.job(150);
    EXPECT_EQ(job.elapsed_seconds, 7200);
    EXPECT_EQ(job.used.cpu.efficiency, 1);
    EXPECT_EQ(codes_of(job), "no-slurm-energy earlier-size-missing");
}

}  // namespace
}  // namespace sjoule::test
