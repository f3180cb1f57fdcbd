#include "jobs/requests/sizing.hpp"

#include <gtest/gtest.h>

#include <random>

#include "jobs/requests/runs.hpp"

namespace sjoule::test::requests {
namespace {

TEST(RequestSizer, GivesSmallRulesDifferentSmallerRequests) {
    const Suggestion small = sized(times(5, run_of(182 * mib, 4)));
    const Suggestion large = sized(times(5, run_of(1640 * mib, 4)));
    EXPECT_EQ(small.memory_bytes, 256 * mib);
    EXPECT_EQ(large.memory_bytes, 2000 * mib);
    EXPECT_EQ(large.time_seconds, 20 * minute);
    EXPECT_EQ(large.cpus, 1);
    EXPECT_EQ(large.retry_memory_bytes, 8 * gib);
    EXPECT_EQ(large.retry_time_seconds, 4 * hour);
    EXPECT_TRUE(large.notes.empty());
}

TEST(RequestSizer, GivesFewJobsAWiderMargin) {
    EXPECT_EQ(sized(times(1, run_of(1000 * mib))).memory_bytes, 2000 * mib);
    EXPECT_EQ(sized(times(2, run_of(1000 * mib))).memory_bytes, 1500 * mib);
    EXPECT_EQ(sized(times(50, run_of(1000 * mib))).memory_bytes, 1200 * mib);
    EXPECT_EQ(sized(times(1, run_of(gib, hour))).time_seconds, 2 * hour);
    EXPECT_EQ(sized(times(9, run_of(gib, hour))).time_seconds, 90 * minute);
}

TEST(RequestSizer, GivesJobsThatDifferAWiderMargin) {
    // 1.2 x 1000, and 4 x (1000 - 600) / 4.
    EXPECT_EQ(sized(times(8, run_of(1000 * mib), times(8, run_of(200 * mib)))).memory_bytes, 1600 * mib);
}

TEST(RequestSizer, KeepsARequestThatIsTightButWorks) {
    const Suggestion kept = sized(times(5, run_of(7900 * mib, 3.9 * hour)));
    EXPECT_EQ(kept.memory_bytes, 8 * gib);
    EXPECT_EQ(kept.time_seconds, 4 * hour);
    EXPECT_EQ(kept.retry_memory_bytes, 16 * gib);
    EXPECT_EQ(kept.retry_time_seconds, 8 * hour);
}

TEST(RequestSizer, KeepsARetryWithinWhatASiteIsLikelyToAllow) {
    EXPECT_EQ(sized(times(9, run_of(5 * gib))).retry_memory_bytes, 12 * gib);
    JobSummary large = run_of(100 * gib, 47 * hour);
    large.used.memory.allocated_bytes = 200 * gib;
    large.time.limit_seconds = 48 * hour;
    EXPECT_EQ(sized(times(9, large)).retry_memory_bytes, 200 * gib);
    EXPECT_EQ(sized(times(9, large)).retry_time_seconds, 48 * hour);
}

TEST(RequestSizer, KnowsNothingWithoutJobsThatRan) {
    JobSummary pending = run_of(0, 0, JobState::pending);
    pending.ran = false;
    const Suggestion none = sized({pending});
    EXPECT_FALSE(none.memory_bytes || none.time_seconds || none.cpus || none.retry_memory_bytes);
    EXPECT_TRUE(says(none.notes, "No job has completed"));
}

TEST(RequestSizer, LowersNothingForJobsThatFailedOrWereCancelled) {
    const Suggestion kept = sized(
        {with_cpus(run_of(mib, 5, JobState::failed), 8, 1), with_cpus(run_of(mib, 5, JobState::cancelled), 8, 1)});
    EXPECT_EQ(kept.memory_bytes, 8 * gib);
    EXPECT_EQ(kept.time_seconds, 4 * hour);
    EXPECT_EQ(kept.cpus, 8);
}

TEST(RequestSizer, CoversWhatACancelledJobHadUsed) {
    const Suggestion wide = sized(times(9, run_of(gib), {run_of(3000 * mib, hour, JobState::cancelled)}));
    EXPECT_EQ(wide.memory_bytes, 3600 * mib);
    EXPECT_EQ(wide.time_seconds, 90 * minute);
}

TEST(RequestSizer, RaisesMemoryAfterAJobRanOut) {
    JobSummary killed_step = run_of(8 * gib);
    killed_step.demand.ran_out_of_memory = true;
    for (const JobSummary& killed : {run_of(gib, 60, JobState::out_of_memory), killed_step}) {
        const Suggestion more = sized(times(9, run_of(gib), {killed}));
        EXPECT_EQ(more.memory_bytes, 12 * gib);
        EXPECT_EQ(more.retry_memory_bytes, 24 * gib);
        EXPECT_TRUE(says(more.notes, "1 job ran out of memory"));
    }
}

TEST(RequestSizer, RaisesMemoryNoFurtherThanARetryThatWorked) {
    JobSummary retried = run_of(9 * gib);
    retried.used.memory.allocated_bytes = 10 * gib;
    EXPECT_EQ(sized(times(9, run_of(gib), {run_of(gib, 60, JobState::out_of_memory), retried})).memory_bytes, 10 * gib);
}

TEST(RequestSizer, LowersARaisedRequestOnlyOnceAJobHasShownTheNeed) {
    JobSummary killed = run_of(gib, 60, JobState::out_of_memory);
    killed.used.memory.allocated_bytes = gib;
    EXPECT_EQ(sized(times(9, run_of(500 * mib), {killed})).memory_bytes, 8 * gib);
    EXPECT_EQ(sized(times(9, run_of(1500 * mib), {killed})).memory_bytes, 1800 * mib);
}

TEST(RequestSizer, DoublesTheLimitAfterATimeoutOrNextflowsSignal) {
    for (const JobSummary& late :
         {run_of(gib, 4 * hour, JobState::timeout), run_of(gib, 4 * hour - 50, JobState::failed)}) {
        const Suggestion more = sized(times(9, with_cpus(run_of(gib), 8, 1), {with_cpus(late, 8, 1)}));
        EXPECT_EQ(more.time_seconds, 8 * hour);
        EXPECT_EQ(more.retry_time_seconds, 16 * hour);
        EXPECT_EQ(more.cpus, 8);
    }
}

TEST(RequestSizer, KeepsMemoryIfATaskOfATraceDiedWithNoFigures) {
    JobSummary killed = sampled(run_of(0, 2, JobState::failed));
    killed.demand.node_bytes.reset();
    const auto jobs = times(9, sampled(run_of(1000 * mib)), {killed});
    EXPECT_EQ(sized(jobs, MemorySampler::nextflow).memory_bytes, 8 * gib);
    // Slurm would have said that it ran out of memory.
    EXPECT_EQ(sized(jobs).memory_bytes, 1200 * mib);
}

TEST(RequestSizer, WaitsForARunningJobThatHasUsedMore) {
    const Suggestion kept = sized(times(9, run_of(gib), {run_of(2 * gib, hour, JobState::running)}));
    EXPECT_EQ(kept.memory_bytes, 8 * gib);
    EXPECT_EQ(kept.time_seconds, 4 * hour);
    EXPECT_TRUE(says(kept.notes, "a running job"));
    EXPECT_LT(sized(times(9, run_of(gib), {run_of(mib, 5, JobState::running)})).memory_bytes, 2 * gib);
}

TEST(RequestSizer, DoesNotTrustSamplesOfShortJobs) {
    const auto jobs = times(9, sampled(run_of(3 * mib, 20)));
    EXPECT_EQ(sized(jobs).memory_bytes, 8 * gib);
    EXPECT_TRUE(says(sized(jobs).notes, "under 60 s"));
    EXPECT_EQ(sized(jobs).time_seconds, 20 * minute);
    EXPECT_EQ(sized(times(1, sampled(run_of(gib)), jobs)).memory_bytes, 8 * gib);
    EXPECT_EQ(sized(times(10, sampled(run_of(1000 * mib)), times(90, jobs.front()))).memory_bytes, 1200 * mib);
    EXPECT_EQ(sized(jobs, MemorySampler::nextflow).memory_bytes, 256 * mib);
    EXPECT_TRUE(says(sized(jobs, MemorySampler::nextflow).notes, "Try a small run first"));
}

TEST(RequestSizer, CountsAJobWhoseNeedIsUnknownAsNeedingWhatItHad) {
    JobSummary unread = run_of(0);
    unread.demand.node_bytes.reset();
    JobSummary side_by_side = run_of(gib);
    side_by_side.numbered_steps = 4;
    side_by_side.demand.steps_overlap = true;
    JobSummary without_srun = sampled(run_of(gib));
    without_srun.node_count = 2;
    without_srun.used.memory.allocated_bytes = 16 * gib;
    for (const JobSummary& job : {unread, side_by_side, without_srun}) {
        const Suggestion kept = sized(times(9, run_of(gib), {job}));
        EXPECT_EQ(kept.memory_bytes, 8 * gib);
        EXPECT_TRUE(says(kept.notes, "unknown for 1 job"));
    }
}

TEST(RequestSizer, SizesMemoryForEachNodeAndForEachStep) {
    JobSummary job = run_of(1000 * mib);
    job.node_count = 4;
    job.numbered_steps = 1;
    job.used.memory.allocated_bytes = 32 * gib;
    job.demand.memory_share = 0.5;
    EXPECT_EQ(sized(times(9, job)).memory_bytes, 1200 * mib);
    job.demand.options = "--ntasks=4 --mem-per-cpu=8192M";
    EXPECT_EQ(sized(times(9, job)).memory_bytes, 5 * gib);
}

TEST(RequestSizer, LeavesRequestsThatDifferUnlessOneIsLessThanAll) {
    JobSummary small = run_of(500 * mib);
    small.used.memory.allocated_bytes = 2 * gib;
    const Suggestion varied = sized(times(9, run_of(4 * gib), {small}));
    EXPECT_FALSE(varied.memory_bytes);
    EXPECT_TRUE(says(varied.notes, "different amounts"));
    const Suggestion lower = sized(times(9, run_of(500 * mib), {small}));
    EXPECT_EQ(lower.memory_bytes, 600 * mib);
    EXPECT_EQ(lower.retry_memory_bytes, 8 * gib);
}

TEST(RequestSizer, SizesATraceThatHasNoRequests) {
    JobSummary task = sampled(run_of(1000 * mib));
    task.used.memory.allocated_bytes = task.time.limit_seconds = task.cpus = std::nullopt;
    const Suggestion blind = sized(times(9, task));
    EXPECT_EQ(blind.memory_bytes, 1200 * mib);
    EXPECT_EQ(blind.retry_memory_bytes, 2400 * mib);
    EXPECT_EQ(blind.time_seconds, 30 * minute);
    EXPECT_FALSE(blind.cpus);
    task.elapsed_seconds = 20 * hour;
    EXPECT_FALSE(sized(times(9, task)).time_seconds);
}

TEST(RequestSizer, LowersCpusAndAllowsTheTimeThatItMayCost) {
    const Suggestion fewer = sized(times(9, with_cpus(run_of(gib, hour), 16, 3)));
    EXPECT_EQ(fewer.cpus, 4);
    EXPECT_EQ(fewer.retry_cpus, 16);
    EXPECT_EQ(fewer.enough_seconds, 90 * minute);
    EXPECT_EQ(fewer.time_seconds, 3 * hour);
    // With only a mean, it allows for the worst bursts.
    EXPECT_EQ(sized(times(9, sampled(with_cpus(run_of(gib, hour), 16, 3)))).cpus, 9);
}

TEST(RequestSizer, KeepsWholeCores) {
    JobSummary job = with_cpus(run_of(gib), 8, 1);
    job.demand.threads_per_core = 2;
    EXPECT_EQ(sized(times(9, job)).cpus, 2);
}

TEST(RequestSizer, KeepsCpusWhereFewerCouldHarm) {
    JobSummary on_gpu = with_cpus(run_of(gib), 16, 1);
    on_gpu.gpu_count = 1;
    const std::array<std::pair<JobSummary, std::string_view>, 3> cases{
        {{on_gpu, "feed GPUs"},
         {sampled(with_cpus(run_of(gib), 16, 7.5)), "hardware threads"},
         {with_cpus(run_of(gib, 3.8 * hour), 16, 3), "time limit"}}};
    for (const auto& [job, reason] : cases) {
        const Suggestion kept = sized(times(9, job));
        EXPECT_EQ(kept.cpus, 16) << reason;
        EXPECT_TRUE(says(kept.notes, reason)) << reason;
    }
}

TEST(RequestSizer, ServesEveryJobThatItSawInAnyOrder) {
    constexpr std::array states{JobState::failed, JobState::cancelled, JobState::running, JobState::out_of_memory,
                                JobState::timeout};
    int lowered = 0;
    for (std::uint32_t seed = 0; seed < 500; ++seed) {
        std::mt19937 random{seed};
        const auto up_to = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(random()) % most; };
        const std::int64_t most_mib = up_to(8192);
        const std::int64_t most_seconds = up_to(4 * hour);
        std::vector<JobSummary> jobs;
        for (std::int64_t left = up_to(20); left > 0; --left) {
            const JobState state = up_to(15) == 1 ? states.at(random() % states.size()) : JobState::completed;
            jobs.push_back(run_of(up_to(most_mib) * mib, static_cast<double>(up_to(most_seconds)), state));
        }
        const Suggestion found = sized(jobs);
        for (const JobSummary& job : jobs) {
            EXPECT_GE(*found.memory_bytes, std::min(*job.demand.node_bytes * 6 / 5, 8 * gib)) << seed;
            EXPECT_GE(*found.time_seconds, std::min<double>(1.5 * *job.elapsed_seconds, 4 * hour)) << seed;
        }
        EXPECT_EQ(found.memory_bytes > 8 * gib, found.too_little_bytes.has_value()) << seed;
        EXPECT_EQ(found.time_seconds > 4 * hour, found.too_little_seconds.has_value()) << seed;
        EXPECT_GE(found.retry_memory_bytes, std::max(*found.memory_bytes, 8 * gib)) << seed;
        std::ranges::shuffle(jobs, random);
        EXPECT_EQ(sized(jobs).memory_bytes, found.memory_bytes) << seed;
        lowered += found.memory_bytes < 8 * gib ? 1 : 0;
    }
    EXPECT_GT(lowered, 100);
}

TEST(RequestSizer, SizesASlowedJobForFullSpeedAndByTheLimitThatWasAskedFor) {
    JobSummary job = run_of(gib, 1.25 * hour);
    job.time.limit_seconds = 5 * hour;
    job.saving.limit_extension_seconds = hour;
    job.saving.method = SavingMethod::tuner;
    job.saving.slowdown = 0.3;
    job.saving.slowdown_error = 0.05;
    EXPECT_EQ(sized({job}).time_seconds, 2 * hour);
    EXPECT_EQ(sized({job}).retry_time_seconds, 4 * hour);
    // A ceiling may have added nothing.
    job.saving = {};
    job.saving.method = SavingMethod::ceiling;
    job.saving.slowdown_bound = 0.25;
    EXPECT_EQ(sized({job}).time_seconds, 3 * hour);
}

}  // namespace
}  // namespace sjoule::test::requests
