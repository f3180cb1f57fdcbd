#include "saving/node/slowable_job.hpp"

#include <gtest/gtest.h>

#include "core/model/notes.hpp"
#include "measure/node/package.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

class QuietStep final : public StepProbe {
public:
    std::optional<Duration> cpu_time(const Reaped&) override { return Duration{}; }
    StepReading read(const Reaped&) override { return {}; }
    bool frozen() override { return false; }
};

// Two sockets of two cores each, and a meter on the first.
class SlowableJobs : public testing::Test {
protected:
    static Hardware two_sockets(const MonoTime& now) {
        Hardware hardware = two_cores({std::make_shared<Package>(now)});
        hardware.found.meters[0]->edit_info().idle_origin = BaselineOrigin::assumed;
        hardware.topology = {{2, 2}, 1};
        return hardware;
    }

    StepAccess access() {
        StepAccess made{[](const HookEvent&, int) { return std::make_unique<QuietStep>(); }, [](int) { return true; }};
        made.slurm_conf = [](const std::string&) { return "TaskPlugin=task/cgroup\n"; };
        made.cgroup_conf = [this](const std::string&) { return cgroup_conf; };
        return made;
    }

    void tell(RawJobId job, HookEvent::Kind kind, const std::string& step, const std::string& cores,
              std::optional<int> basis_points = {}) {
        HookEvent event;
        event.kind = kind;
        event.at = now;
        event.job = identity(job);
        event.step = step;
        event.job_cores = event.step_cores = cores;
        event.slowdown_basis_points = basis_points;
        node.handle(event, 1234, now);
        sampler.settle(now);
    }
    void start(RawJobId job, const std::string& cores) { tell(job, HookEvent::Kind::step_start, "batch", cores); }

    void pass(Duration length) {
        for (const MonoTime end = now + length; sampler.next_due() <= end; sampler.settle(now)) {
            now = std::max(now, sampler.next_due());
            sampler.tick(now);
        }
    }

    SlowableJob first() { return slowable_jobs(node, sampler).at(0); }

    std::string cgroup_conf = "ConstrainCores=yes\n";
    MonoTime now{1000s};
    Sampler sampler{two_sockets(now), 10s, now, noon};
    SlurmNode node{sampler, "n1", "", access()};
};

TEST_F(SlowableJobs, HaveOnlyTheSocketsThatTheyHoldWhole) {
    start(1, "1-3");
    start(2, "0");
    const auto jobs = slowable_jobs(node, sampler);
    EXPECT_EQ(jobs.at(0).devices.sockets, std::vector<std::size_t>{1});
    EXPECT_EQ(jobs.at(0).obstacle, std::nullopt);
    EXPECT_EQ(jobs.at(1).obstacle, notes::save_shared_device());
}

TEST_F(SlowableJobs, LoseASocketThatSlurmAlsoGivesToAnotherJob) {
    start(1, "0-1");
    EXPECT_EQ(first().devices.sockets, std::vector<std::size_t>{0});
    start(2, "1");
    EXPECT_EQ(first().obstacle, notes::save_shared_device());
}

TEST_F(SlowableJobs, LoseTheirSocketToANeighbourThatIsNotKeptOnItsCores) {
    cgroup_conf = "";
    start(1, "0-1");
    EXPECT_EQ(first().obstacle, std::nullopt);
    start(2, "2");
    EXPECT_EQ(first().obstacle, notes::save_shared_device());
}

TEST_F(SlowableJobs, HaveNoSocketIfSlurmNumbersMoreCoresThanThereAre) {
    start(1, "0-7");
    EXPECT_EQ(first().obstacle, notes::save_shared_device());
}

TEST_F(SlowableJobs, AllowTheLeastThatAnyHookGaveAndEndWithTheirScript) {
    tell(1, HookEvent::Kind::prolog, "", "", 500);
    tell(1, HookEvent::Kind::step_start, "extern", "0-3");
    EXPECT_FALSE(first().request.has_run_a_step);
    start(1, "0-3");
    tell(1, HookEvent::Kind::step_start, "0", "0-3", 1000);
    EXPECT_EQ(first().request, (SlowdownRequest{500, false, false, true}));
    tell(1, HookEvent::Kind::step_end, "batch", "");
    EXPECT_TRUE(slowable_jobs(node, sampler).empty());
}

TEST_F(SlowableJobs, HaveASeriesOfTheirMeanLevelFromWhenThatIsFirstSet) {
    start(1, "0-3");
    pass(20s);
    first().level->set(0.8, now + 5s);
    pass(20s);
    const std::vector<Series> series = node.snapshots({{1}, {}, {}, false}, now).at(0).series;
    const auto level = std::ranges::find(series, Metric::level_percent, &Series::metric);
    ASSERT_NE(level, series.end());
    EXPECT_EQ(level->points, (std::vector<Point>{{noon + 30s, 90}, {noon + 40s, 80}}));
}

TEST_F(SlowableJobs, TeachNoBaselineUntilTheirDevicesAreRestored) {
    sampler.pause_learning(true);
    pass(10min);
    EXPECT_EQ(sampler.ledger().baselines().at(0).watts, 50);
    sampler.pause_learning(false);
    pass(10min);
    EXPECT_NEAR(sampler.ledger().baselines().at(0).watts, 150, 0.01);
}

}  // namespace
}  // namespace sjoule::test
