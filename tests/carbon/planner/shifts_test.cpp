#include "carbon/planner/shifts.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "slurm/commands/replies.hpp"
#include "support/intensities.hpp"

namespace sjoule::test {
namespace {

SlurmJob flexible_job(RawJobId id, WallTime submit, std::chrono::seconds allowance) {
    SlurmJob job;
    job.identity.raw_id = id;
    job.identity.restart_count = 0;
    job.identity.partition = "main,other";
    job.submit = submit;
    job.state = JobState::pending;
    job.time_limit = 1h;
    job.place.cpus = 1;
    job.place.begin = submit + 3min;
    job.admin_comment = fmt::format("JS1:x sjoule-carbon={}/{} more", job.place.begin->time_since_epoch() / 1s,
                                    (submit + allowance).time_since_epoch() / 1s);
    return job;
}

// A queue, and a hub whose moves may be lost.
struct FlexibleQueue {
    enum class Luck : std::uint8_t { moved, refused, moved_unrecorded };

    std::vector<SlurmJob> jobs;
    CarbonPlans plans;
    PartitionSize size{.nodes = 2, .cpus = 4};

    // Gives the jobs that were moved.
    std::vector<RawJobId> round(WallTime now, const std::vector<double>& forecast, Luck luck = Luck::moved) {
        Queue queue;
        for (const SlurmJob& job : jobs) queue.push_back(&job);
        Shifter shifter{{{}, 30s, 5, 200}};
        shifter.learn({{"main", size}}, queue);
        std::vector<RawJobId> moved;
        for (const Shift& shift : shifter.decide(queue, plans, IntensitySeries{hourly(forecast)}, now)) {
            plans[shift.key] = luck == Luck::moved ? shift.plan : shift.if_unmoved.value_or(shift.plan);
            if (!shift.if_unmoved || luck == Luck::refused) continue;
            moved.push_back(shift.key.first);
            for (SlurmJob& job : jobs) {
                if (plan_key_of(job) == shift.key)
                    job.place.begin = is_open(shift.plan.state) ? shift.plan.start : now + 1s;
            }
        }
        return moved;
    }

    [[nodiscard]] PlanState state() const { return plans.at(plan_key_of(jobs.front())).state; }
};

const std::vector<double> clean_at_two{400, 400, 100, 400, 400};
const std::vector<double> clean_at_three{400, 400, 400, 100, 400};

TEST(Shifts, AMoveIsTheHubsOwnWhetherOrNotItWasRecorded) {
    for (const auto luck : {FlexibleQueue::Luck::refused, FlexibleQueue::Luck::moved_unrecorded}) {
        FlexibleQueue queue{{flexible_job(1, midnight, 4h)}, {}};
        queue.round(midnight, clean_at_two, luck);
        queue.round(midnight + 1min, clean_at_three);
        EXPECT_EQ(queue.jobs[0].place.begin, midnight + 3h);
        EXPECT_EQ(queue.state(), PlanState::waiting);
    }
}

TEST(Shifts, NodesThatAreOffAreRoomAndAreWokenAsLittleAsPossible) {
    const auto start_with = [](int nodes_off) {
        SlurmJob running = flexible_job(2, midnight, 4h);
        running.state = JobState::running;
        running.start = midnight;
        running.time_limit = 2h;
        running.admin_comment = flexible_job(2, midnight - 1h, 1h).admin_comment;
        FlexibleQueue queue{
            {flexible_job(1, midnight, 4h), running}, {}, {.nodes = 4, .cpus = 4, .nodes_off = nodes_off}};
        queue.round(midnight, {400, 400, 101, 400, 100, 400});
        return queue.jobs[0].place.begin;
    };
    EXPECT_EQ(start_with(0), midnight + 4h);
    EXPECT_EQ(start_with(3), midnight + 2h);
}

TEST(Shifts, NoJobBeginsToWaitWhileThePartitionIsEmptiedForAWideJob) {
    const auto state_with = [](int cpus) {
        SlurmJob queued = flexible_job(2, midnight - 1h, 0h);
        queued.admin_comment.clear();
        queued.place.cpus = cpus;
        queued.place.lacks_only_room = true;
        FlexibleQueue queue{{flexible_job(1, midnight, 4h), queued}, {}};
        queue.round(midnight, clean_at_two);
        return queue.state();
    };
    EXPECT_EQ(state_with(1), PlanState::waiting);
    EXPECT_EQ(state_with(4), PlanState::no_room);
}

TEST(Shifts, WithNoForecastAPlannedJobKeepsItsTime) {
    FlexibleQueue queue{{flexible_job(1, midnight, 4h)}, {}};
    queue.round(midnight, clean_at_two);
    EXPECT_TRUE(queue.round(midnight + 1h, {}).empty());
    EXPECT_EQ(queue.state(), PlanState::waiting);
}

TEST(Shifts, AnArrayIsLeftAloneOnceOneOfItsTasksHasBeenChanged) {
    FlexibleQueue queue{{flexible_job(7, midnight, 4h)}, {}};
    queue.jobs[0].place.array = 7;
    queue.jobs[0].waiting_tasks = "1-3";
    queue.round(midnight, clean_at_two);
    SlurmJob task = queue.jobs[0];
    task.identity.raw_id = 8;
    task.place.begin = midnight + 9h;
    queue.jobs.push_back(task);
    EXPECT_TRUE(queue.round(midnight + 1min, clean_at_three).empty());
    EXPECT_EQ(queue.state(), PlanState::changed);
}

TEST(Shifts, ARequeuedJobOrOneWithALostPlanIsNotMoved) {
    FlexibleQueue queue{{flexible_job(1, midnight, 4h), flexible_job(2, midnight, 4h)}, {}};
    queue.jobs[0].identity.restart_count = 1;
    queue.jobs[1].place.begin = midnight + 3h;
    EXPECT_TRUE(queue.round(midnight, clean_at_two).empty());
}

TEST(Shifts, NoJobPassesItsAllowanceOrMovesOnceEligibleOrChanged) {
    int moves = 0;
    for (unsigned seed = 0; seed < 40; ++seed) {
        std::mt19937 random{seed};
        FlexibleQueue queue;
        std::set<RawJobId> changed;
        for (WallTime now = midnight; now < midnight + 6h; now += std::chrono::seconds{30 + random() % 300}) {
            if (random() % 4 == 0) {
                const auto id = static_cast<RawJobId>(queue.jobs.size());
                queue.jobs.push_back(flexible_job(id, now, std::chrono::minutes{3 + random() % 400}));
            }
            if (!queue.jobs.empty() && random() % 30 == 0) {
                SlurmJob& job = queue.jobs[random() % queue.jobs.size()];
                job.place.begin = now + 20h + 7ms;
                changed.insert(job.identity.raw_id);
            }
            std::vector<double> forecast(random() % 8 == 0 ? 0 : 14);
            for (double& value : forecast) value = static_cast<double>(random() % 500);
            const std::vector<SlurmJob> before = queue.jobs;
            const auto luck = static_cast<FlexibleQueue::Luck>(random() % 3);
            for (const RawJobId id : queue.round(now, forecast, luck)) {
                ++moves;
                EXPECT_GT(before[id].place.begin, now + 30s) << seed;
                EXPECT_FALSE(changed.contains(id)) << seed;
                EXPECT_LE(queue.jobs[id].place.begin, delay_mark_of(before[id])->allowed_until) << seed;
            }
        }
    }
    EXPECT_GT(moves, 1000);
}

TEST(QueuePlace, IsReadFromOldAndNewSlurm) {
    const auto jobs = parse_squeue_json(R"({"jobs": [
        {"job_id": 5, "submit_time": 10, "job_state": "PENDING", "eligible_time": 99, "deadline": 0, "priority": 0,
         "shared": "none", "state_reason": "JobHeldUser", "tres_req_str": "cpu=8,mem=2G,node=2,gres/gpu=3",
         "array_job_id": 5, "array_max_tasks": 4},
        {"job_id": 5, "submit_time": {"set": true, "number": 10}, "job_state": ["PENDING"],
         "eligible_time": {"set": true, "number": 99}, "deadline": {"set": true, "number": 0},
         "priority": {"set": true, "number": 0}, "shared": ["none"], "state_reason": "JobHeldUser",
         "tres_req_str": "cpu=8,mem=2G,node=2,gres/gpu=3", "array_job_id": {"set": true, "number": 5},
         "array_max_tasks": {"set": true, "number": 4}}]})");
    const QueuePlace expected{5, 4, 2, 8, 3, 2048 * bytes_per_mib, true, false, from_unix_seconds(99), true, false};
    EXPECT_EQ(jobs.value().at(0).place, expected);
    EXPECT_EQ(jobs.value().at(1).place, expected);
}

TEST(PartitionSize, CountsOnlyNodesThatWork) {
    const PartitionSize size = parse_partition_sizes(
        "gpu|1/2/1/4|10/182/64/256|1024|NO|gpu:a100:4(S:0-1)\n"
        "gpu|0/1/0/1|0/32/0/32|2048|NO|gpu:2\n")["gpu"];
    EXPECT_EQ(std::tuple(size.nodes, size.cpus, size.gpus, size.busy_cpus, size.memory_bytes),
              std::tuple(4, 224, 14, 10, 5120 * bytes_per_mib));
}

}  // namespace
}  // namespace sjoule::test
