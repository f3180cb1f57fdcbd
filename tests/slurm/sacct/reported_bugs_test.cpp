// Mistakes that users of other accounting tools have reported, as the smallest dumps that show them.
#include "slurm/sacct/dump.hpp"

namespace sjoule::test {
namespace {

TEST(SacctReportedBugs, MemoryCountsEveryTaskOfAStep) {
    const Dump dump{"JobID|NTasks|ReqMem|MaxRSS\n1||16G|\n1.batch|1||20M\n1.0|8||1G"};
    EXPECT_EQ(value(dump.only().peak_bytes), 8 * gib);
    EXPECT_EQ(value(dump.only().allocated_bytes), 16 * gib);
}

TEST(SacctReportedBugs, ReqMemWithoutALetterIsTheWholeJobs) {
    const Dump dump{"JobID|AllocCPUS|NTasks|ReqMem|MaxRSS\n3_0|20||8G|\n3_0.batch|20|1||4G"};
    EXPECT_EQ(value(dump.only().allocated_bytes), 8 * gib);
    EXPECT_EQ(value(dump.only().peak_bytes), 4 * gib);
}

TEST(SacctReportedBugs, ZeroPerNodeLeavesTheRequestUnknown) {
    const Dump dump{"JobID|NNodes|ReqMem|MaxRSS\n6|1|0n|\n6.batch|1|0n|500M"};
    EXPECT_EQ(value(dump.only().peak_bytes), 500 * mib);
    EXPECT_FALSE(dump.only().allocated_bytes);
    EXPECT_FALSE(dump.only().asked_all_memory);
}

TEST(SacctReportedBugs, AStepCountsWhateverItsState) {
    const Dump dump{"JobID|State|NTasks|ReqMem|MaxRSS\n7|TIMEOUT||40G|\n7.batch|CANCELLED|1||10G"};
    EXPECT_EQ(dump.only().state.view(), "TIMEOUT");
    EXPECT_EQ(value(dump.only().peak_bytes), 10 * gib);
}

TEST(SacctReportedBugs, AJobOfNoLengthStillCounts) {
    const Dump dump{"JobID|State|AllocCPUS|Elapsed|TotalCPU\n9|FAILED|8|00:00:00|00:00.001"};
    EXPECT_TRUE(dump.only().ran);
    EXPECT_EQ(value(dump.only().elapsed_seconds), 0);
    EXPECT_EQ(value(dump.only().cpu_milliseconds), 1);
}

TEST(SacctReportedBugs, TheJobsCpuTimeIsNotAddedToItsSteps) {
    const Dump dump{
        "JobID|NNodes|AllocCPUS|Elapsed|TotalCPU\n12|20|80|01:00:00|04:00:00\n12.batch|1|4|01:00:00|04:00:00"};
    EXPECT_EQ(value(dump.only().cpu_milliseconds), 4 * 3'600'000);
    EXPECT_EQ(value(dump.only().cpus), 80);
    EXPECT_EQ(value(dump.only().nodes), 20);
    EXPECT_EQ(value(dump.only().numbered_steps), 0);
}

TEST(SacctReportedBugs, ThePartitionsLimitIsUnknown) {
    const Dump dump{"JobID|Elapsed|Timelimit\n13|00:05:00|Partition_Limit"};
    EXPECT_EQ(value(dump.only().elapsed_seconds), 300);
    EXPECT_FALSE(dump.only().limit_seconds);
    EXPECT_TRUE(dump.complaints.empty());
}

TEST(SacctReportedBugs, TheRawLimitIsMinutesOrAWord) {
    const Dump dump{"JobID|ElapsedRaw|TimelimitRaw\n14|600|UNLIMITED\n15|600|20\n16|600|525600"};
    EXPECT_FALSE(dump.jobs.at(0).limit_seconds);
    EXPECT_EQ(value(dump.jobs.at(1).limit_seconds), 1200);
    EXPECT_FALSE(dump.jobs.at(2).limit_seconds);
    EXPECT_TRUE(dump.complaints.empty());
}

TEST(SacctReportedBugs, AJobCancelledWhileWaitingNeverRan) {
    const Dump dump{"JobID|State|Start|End|Elapsed\n16|CANCELLED by 1000|None|2024-01-01T10:00:00|00:00:00"};
    EXPECT_EQ(dump.only().state.view(), "CANCELLED");
    EXPECT_FALSE(dump.only().ran);
    EXPECT_FALSE(dump.only().start);
    EXPECT_EQ(value(dump.only().end), 1704103200);
}

TEST(SacctReportedBugs, AThrottledRangeCountsItsTasks) {
    const Dump dump{"JobID|State\n19_1|COMPLETED\n19_[2-10%3]|PENDING\n20_[1%1]|PENDING\n21_[0-30:5,41,4...]|PENDING"};
    ASSERT_EQ(dump.ids(), "19_1 19 20 21");
    EXPECT_EQ(dump.jobs[1].task_list.view(), "2-10%3");
    EXPECT_EQ(dump.jobs[1].tasks, 9U);
    EXPECT_FALSE(dump.jobs[1].ran);
    EXPECT_EQ(dump.jobs[2].tasks, 1U);
    EXPECT_EQ(dump.jobs[3].tasks, 9U);
}

TEST(SacctReportedBugs, ANameMayHoldTheDelimiter) {
    const Dump dump{"JobID|JobName|State|Elapsed\n23|ls | wc|COMPLETED|00:01:00"};
    EXPECT_EQ(dump.only().name.view(), "ls | wc");
    EXPECT_EQ(value(dump.only().elapsed_seconds), 60);
}

TEST(SacctReportedBugs, ARowThatTwoTextsCouldExplainIsSkipped) {
    const Dump dump{"JobID|JobName|Comment|State\n23|ls | wc|note|COMPLETED\n24|a|b|FAILED"};
    EXPECT_EQ(dump.ids(), "24");
    EXPECT_EQ(dump.skipped_rows, 1);
    EXPECT_TRUE(dump.complains_once(2, "more than one column"));
}

TEST(SacctReportedBugs, AStepNeverOverwritesItsJob) {
    const Dump dump{"JobID|State|ReqMem|Partition\n25|NODE_FAIL|4G|p\n25.0|CANCELLED||"};
    EXPECT_EQ(dump.only().state.view(), "NODE_FAIL");
    EXPECT_EQ(value(dump.only().allocated_bytes), 4 * gib);
    EXPECT_EQ(dump.only().partition.view(), "p");
}

TEST(SacctReportedBugs, EnergyIsTheJobsOwnInPowersOfAThousand) {
    const Dump dump{
        "JobID|Elapsed|ConsumedEnergy|TRESUsageOutAve\n26|00:02:00|96K|\n26.extern|00:02:00|96K|energy=800\n"
        "26.0|00:02:00|96K|energy=800"};
    EXPECT_EQ(value(dump.only().joules), 96000);
}

TEST(SacctReportedBugs, AMigSliceIsOneGpuAndPartOfABoard) {
    const Dump dump{"JobID|AllocTRES\n29|cpu=1,gres/gpu:h200_4g.71gb=1"};
    EXPECT_EQ(value(dump.only().gpus), 1);
    EXPECT_EQ(dump.only().gpu_type.view(), "h200_4g.71gb");
    EXPECT_FLOAT_EQ(*dump.only().gpu_boards, 4.0F / 7);
}

}  // namespace
}  // namespace sjoule::test
