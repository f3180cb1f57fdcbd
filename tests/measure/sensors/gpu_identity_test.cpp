#include "measure/sensors/cgroup.hpp"
#include "measure/sensors/gpu_node.hpp"

namespace sjoule::test {
namespace {

class GpuIdentity : public GpuNode {
protected:
    // Its GPUs, or else its first note.
    std::string gpus_of(RawJobId id) {
        const NodeUsage usage = usage_of(id);
        std::string uuids;
        for (const GpuUsage& gpu : usage.gpus) uuids += gpu.uuid;
        return uuids.empty() ? usage.notes.at(0).text : uuids;
    }
};

TEST_F(GpuIdentity, TheDevicesThatAJobMayOpenWinOverItsNumbersAtNoLoss) {
    start_job(1, "0", "nvidia0,nvidia1");
    run(20s);
    const NodeUsage usage = usage_of(1);
    EXPECT_EQ(gpus_of(1), "GPU-2");
    EXPECT_EQ(usage.gpus.at(0).slurm_index, 0);
    EXPECT_EQ(usage.energy.total(), joules(300L * 20));
    EXPECT_EQ(usage.energy.covered, 20s);
    EXPECT_EQ(each_of<&Note::text>(usage.notes), Names{});
}

TEST_F(GpuIdentity, AGpuThatSlurmDeniesToNobodyLeavesTheChoiceToTheNumbersOrTheProcesses) {
    start_job(1, "0", "nvidia1");
    start_job(2, "0", "nvidia0");
    run(10s);
    EXPECT_EQ(gpus_of(1), "GPU-0");
    EXPECT_TRUE(contains(gpus_of(2), "may not open"));
    EXPECT_FALSE(usage_of(2).energy.total());
    root.put("gpus/1.pids", "0 201\n");
    run(10s);
    EXPECT_EQ(gpus_of(2), "GPU-1");
}

TEST_F(GpuIdentity, WhatWasChargedBeforeItsProcessesWereSeenIsWithdrawnFromEveryTotal) {
    start_job(1, "0");
    run(20s);
    Microjoules in_quarters;
    const auto send = [&] {
        node->take_updates(1, [&](const UsageUpdate& update) {
            for (const auto& [quarter, energy] : update.quarters) in_quarters += energy;
        });
    };
    send();
    EXPECT_EQ(in_quarters, joules(100L * 20));
    root.put("gpus/2.pids", "0 101\n");
    run(30s);
    send();
    const NodeUsage usage = usage_of(1);
    EXPECT_EQ(gpus_of(1), "GPU-2");
    EXPECT_EQ(usage.energy.total(), joules(300L * 30));
    EXPECT_EQ(usage.energy.by_quality.at(index_of(Quality::measured)), joules(300L * 30));
    EXPECT_EQ(usage.energy.held, joules(50L * 30));
    EXPECT_EQ(usage.energy.covered, 30s);
    EXPECT_EQ(usage.steps.at(0).energy.total(), joules(300L * 30));
    EXPECT_TRUE(contains(usage.notes.at(0), "counted only from"));
    EXPECT_EQ(in_quarters, joules(300L * 30));
    EXPECT_EQ(books.jobs, joules(300L * 30));
    EXPECT_EQ(books.jobs + books.idle + books.system, joules(600L * 50));
}

TEST_F(GpuIdentity, TwoJobsOnEachOthersGpusAreUnknownUntilBothAreSeen) {
    start_job(1, "0");
    start_job(2, "1");
    root.put("gpus/1.pids", "0 101\n");
    run(10s);
    for (const RawJobId id : {1U, 2U}) {
        EXPECT_TRUE(contains(gpus_of(id), "the same GPU"));
        EXPECT_EQ(usage_of(id).energy.covered, 0s);
    }
    root.put("gpus/0.pids", "0 201\n");
    run(10s);
    EXPECT_EQ(gpus_of(1), "GPU-1");
    EXPECT_EQ(gpus_of(2), "GPU-0");
}

TEST_F(GpuIdentity, AJobThatRunsOnItsNeighboursGpuDoesNotGetIt) {
    start_job(1, "0");
    start_job(2, "1");
    root.put("gpus/1.pids", "0 101\n1 201\n");
    run(10s);
    EXPECT_TRUE(contains(gpus_of(1), "the same GPU"));
    EXPECT_EQ(usage_of(2).energy.total(), joules(200L * 10));
}

TEST_F(GpuIdentity, AJobThatOpensEveryGpuKeepsItsOwnAndDisturbsNobody) {
    start_job(1, "0");
    start_job(2, "1");
    for (const char* file : {"gpus/0.pids", "gpus/1.pids", "gpus/2.pids"}) root.put(file, "0 101\n1 901\n");
    run(10s);
    EXPECT_EQ(gpus_of(1), "GPU-0");
    EXPECT_EQ(gpus_of(2), "GPU-1");
}

TEST_F(GpuIdentity, ANewcomerDoesNotTakeAGpuOnWhichAnotherJobHasSettled) {
    start_job(1, "0");
    root.put("gpus/1.pids", "0 101\n");
    run(10s);
    start_job(2, "1");
    run(10s);
    EXPECT_EQ(usage_of(1).energy.total(), joules(200L * 20));
    EXPECT_TRUE(contains(gpus_of(2), "the same GPU"));
}

TEST_F(GpuIdentity, WhatWasObservedSurvivesARestart) {
    start_job(1, "0", "nvidia0,nvidia1");
    start_job(2, "0");
    root.put("gpus/1.pids", "0 201\n");
    run(10s);
    root.put("gpus/1.pids", "");
    Checkpoint checkpoint;
    checkpoint.ledger = sampler->save();
    node->save([&](const SavedJob& job) { checkpoint.jobs.push_back(job); });
    start_agent(&checkpoint.ledger);
    node->resume(checkpoint, {{}, true}, at(now));
    proceed();
    run(10s);
    EXPECT_EQ(usage_of(1).energy.total(), joules(300L * 20));
    EXPECT_EQ(usage_of(2).energy.total(), joules(200L * 20));
}

TEST(JobCgroup, IsTheOneAboveTheFirstStepWhateverTheJobMakesBelow) {
    EXPECT_EQ(find_job_cgroup("0::/s.scope/job_7/step_0/user/job_8/step_1\n"), "/s.scope/job_7");
    EXPECT_EQ(find_job_cgroup("6:freezer:/slurm/uid_1/job_7/step_batch\n0::/system.slice\n"), "/slurm/uid_1/job_7");
    EXPECT_EQ(find_job_cgroup("0::/user.slice\n"), "");
}

}  // namespace
}  // namespace sjoule::test
