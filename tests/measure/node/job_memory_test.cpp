#include "measure/node/job_memory.hpp"

#include "support/examples.hpp"

namespace sjoule::test {
namespace {

constexpr std::int64_t mib = bytes_per_mib;

struct Cgroup {
    Duration cpu_time{};
    std::int64_t bytes = 0;
    int reads = 0;
};

class MemoryProbe final : public StepProbe {
public:
    MemoryProbe(Cgroup& step, Cgroup& job) : step_{step}, job_{job} {}
    std::optional<Duration> cpu_time(const Reaped&) override { return step_.cpu_time; }
    StepReading read(const Reaped&) override { return {level_of(step_), {}, {}, {}, {}}; }
    std::optional<MemoryLevel> job_memory() override { return level_of(job_); }

private:
    static MemoryLevel level_of(Cgroup& cgroup) {
        ++cgroup.reads;
        return {cgroup.bytes, 0};
    }

    Cgroup& step_;
    Cgroup& job_;
};

class Glance : public testing::Test {
protected:
    void begin(std::int64_t idle_bytes, std::int64_t left_behind) {
        idle.bytes = idle_bytes;
        job.bytes = idle_bytes + left_behind;
        steps.try_emplace("batch", accounts[0], std::make_unique<MemoryProbe>(idle, job));
        steps.try_emplace("0", accounts[1], std::make_unique<MemoryProbe>(busy, job));
        for (auto& [id, step] : steps) {
            step.read_cpu({});
            step.read_rest({});
        }
        memory.read_whole(steps);
    }

    std::int64_t after_busy_step_takes(std::int64_t bytes, std::int64_t job_then_has) {
        busy = {busy.cpu_time + 1s, bytes};
        job.bytes = job_then_has;
        for (auto& [id, step] : steps) step.read_cpu({});
        return memory.glance(steps)->bytes;
    }

    Cgroup idle;
    Cgroup busy;
    Cgroup job;
    std::array<StepAccount, 2> accounts;
    StepWatches steps;
    JobMemory memory;
};

TEST_F(Glance, ReadsOnlyTheStepThatRanAndStillGivesTheJobsMemory) {
    begin(2 * mib, mib);
    EXPECT_EQ(after_busy_step_takes(gib, gib + 3 * mib), gib + 3 * mib);
    EXPECT_EQ(idle.reads, 1);
    EXPECT_EQ(job.reads, 1);
}

TEST_F(Glance, AFileThatAnIdleStepWroteAndABusyOneRemovedIsNotCountedStill) {
    begin(gib, 0);
    EXPECT_EQ(after_busy_step_takes(gib, gib), gib);
}

TEST_F(Glance, WhatAStepTookBetweenItsReadingAndTheJobsIsNotCountedTwice) {
    begin(0, 20 * mib);
    EXPECT_EQ(after_busy_step_takes(200 * mib, 200 * mib), 200 * mib);
}

TEST_F(Glance, NorIsOneThatAnEndedStepLeft) {
    begin(0, gib);
    EXPECT_EQ(after_busy_step_takes(gib, gib), gib);
}

}  // namespace
}  // namespace sjoule::test
