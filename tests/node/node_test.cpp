#include <future>

#include "node/slurm_node.hpp"
#include "support/examples.hpp"
#include "system/clock.hpp"

namespace sjoule::test {
namespace {

using Kind = HookEvent::Kind;

// A two-core package at 150 W, of which 50 are its baseline, on a clock that the test turns.
class Package final : public Meter {
public:
    explicit Package(const MonoTime& now)
        : Meter{{"package-0", "RAPL", Part::cpu, {}, 0, 50, false, false, joules(2000)}}, now_{now} {}

    Result<Reading> read() override {
        if (broken) return fail("package-0 is broken");
        return Reading{now_, Microjoules{energy_at(150, now_.time_since_epoch()).value % joules(2000).value}, {}, {}};
    }

    bool broken = false;

private:
    const MonoTime& now_;
};

// A step that keeps one core busy.
class BusyStep final : public StepProbe {
public:
    BusyStep(const MonoTime& now, const StepReading& reading) : now_{now}, start_{now}, reading_{reading} {}
    std::optional<Duration> cpu_time(const Reaped&) override { return now_ - start_; }
    StepReading read(const Reaped&) override { return reading_; }

private:
    const MonoTime& now_;
    MonoTime start_;
    const StepReading& reading_;
};

class Node : public testing::Test {
protected:
    void pass(Duration length) {
        const MonoTime end = now + length;
        while (sampler.next_due() <= end) {
            now = std::max(now, sampler.next_due());
            sampler.tick(now);
            node.sweep(now);
            sampler.settle(now);
        }
        now = end;
    }

    [[nodiscard]] HookEvent event(Kind kind, const std::string& step = "") const {
        HookEvent made;
        made.kind = kind;
        made.at = now;
        made.job = identity(7);
        made.step = step;
        made.job_cores = made.step_cores = "0";
        if (kind == Kind::step_end) made.wait_status = 0;
        return made;
    }

    void tell(const HookEvent& told) {
        node.handle(told, 1234, now);
        sampler.settle(now);
    }

    void start_job() {
        tell(event(Kind::prolog));
        tell(event(Kind::step_start, "batch"));
    }

    UsageUpdate end_job(const Reaped& reaped = {}) {
        HookEvent end = event(Kind::step_end, "batch");
        end.reaped = reaped;
        tell(end);
        tell(event(Kind::epilog));
        return node.take_updates(1).at(0);
    }

    static const Series& series_of(const UsageUpdate& update, Metric metric) {
        return *std::find_if(update.series.begin(), update.series.end(),
                             [&](const auto& each) { return each.metric == metric; });
    }

    MonoTime now{1000s};
    StepReading reading{MemoryLevel{gib, 0}, {}, 0, 0, 0};
    bool stepd_alive = true;
    std::shared_ptr<Package> package = std::make_shared<Package>(now);
    Sampler sampler{{{{package}, {}, {}, {}, {}}, {{2}, 1}, [] { return std::optional{Duration{}}; }}, 10s, now, noon - 3s};
    SlurmNode node{sampler,
                   "n1",
                   "",
                   {[this](const HookEvent&, int) { return std::make_unique<BusyStep>(now, reading); },
                    [this](int) { return stepd_alive; }}};
    JobRequest request{{7}, {}, {}, false};
};

TEST_F(Node, AJobShorterThanTheIntervalIsMeasuredWhole) {
    start_job();
    pass(2s);
    const NodeUsage usage = end_job().usage;
    EXPECT_TRUE(usage.ended);
    EXPECT_EQ(usage.energy.total(), joules(250));
    EXPECT_EQ(usage.energy.covered, 2s);
    EXPECT_EQ(usage.consumption.cpu_time, 2s);
    EXPECT_EQ(usage.consumption.peak_memory_bytes, gib);
    EXPECT_EQ(usage.steps.at(0).energy.total(), joules(250));
}

TEST_F(Node, SeriesAndQuarterHoursAddUpToTheTotalAcrossWraps) {
    start_job();
    pass(95s);
    const UsageUpdate update = end_job();
    EXPECT_EQ(update.usage.energy.total(), joules(std::int64_t{125} * 95));
    std::int64_t sum = 0;
    for (const Point& point : series_of(update, Metric::cpu_joules).points) sum += point.value.value();
    EXPECT_EQ(sum, 125 * 95);
    EXPECT_EQ(series_of(update, Metric::cpu_joules).points.at(1).end, noon + 10s);
    EXPECT_EQ(update.quarters, (std::map<WallTime, Microjoules>{{noon - 15min, joules(375)}, {noon, joules(11500)}}));
}

TEST_F(Node, AFinerIntervalIsGivenButNeverBelowASecond) {
    HookEvent prolog = event(Kind::prolog);
    prolog.interval_seconds = 0;
    tell(prolog);
    pass(5s);
    EXPECT_EQ(series_of(node.snapshots(request, now).at(0), Metric::cpu_milliseconds).points.size(), 5U);
}

TEST_F(Node, AMeterThatFailsLeavesAGapAndIsUsedAgain) {
    start_job();
    pass(3s);
    package->broken = true;
    pass(10s);
    package->broken = false;
    pass(20s);
    const UsageUpdate update = end_job();
    EXPECT_EQ(update.usage.energy.covered, 13s);
    EXPECT_EQ(series_of(update, Metric::cpu_joules).points,
              (std::vector<Point>{{noon, 375}, {noon + 10s, {}}, {noon + 20s, {}}, {noon + 30s, 1250}}));
}

TEST_F(Node, ASpikeBetweenSamplesIsTakenFromTheLargestProcess) {
    reading.kernel_peak_bytes = 6 * gib;
    start_job();
    pass(30s);
    EXPECT_EQ(end_job({30s, 5 * gib, 0, 0}).usage.consumption.peak_memory_bytes, 5 * gib);
}

TEST_F(Node, AMappedFileIsNotTakenForMemory) {
    reading = {MemoryLevel{gib, 4 * gib}, 5 * gib, 0, 0, 0};
    start_job();
    pass(2s);
    EXPECT_EQ(end_job({2s, 5 * gib, 0, 0}).usage.consumption.peak_memory_bytes, gib);
}

TEST_F(Node, EventsThatWaitedOutAStallKeepTheirOwnTimes) {
    std::vector<HookEvent> backlog{event(Kind::prolog), event(Kind::step_start, "batch")};
    now += 2s;
    backlog.push_back(event(Kind::step_end, "batch"));
    backlog.back().reaped.cpu_time = 2s;
    backlog.push_back(event(Kind::epilog));
    now += 3s;
    for (const HookEvent& late : backlog) EXPECT_FALSE(node.handle(late, 1234, now));
    sampler.sample(now);
    sampler.settle(now);
    const NodeUsage usage = node.take_updates(1).at(0).usage;
    EXPECT_EQ(usage.until - usage.first_seen, 2s);
    EXPECT_EQ(usage.consumption.cpu_time, 2s);
    EXPECT_EQ(usage.energy.total(), joules(250));
}

TEST_F(Node, AJobWhoseLastEventsWereLostStillEnds) {
    start_job();
    pass(5s);
    stepd_alive = false;
    pass(40s);
    EXPECT_TRUE(node.has_final_update());
}

TEST_F(Node, AJobWithNoStepHoldsItsNodeUntilTheHubSaysItIsOver) {
    tell(event(Kind::prolog));
    pass(5min);
    node.hear({7, noon + 1h, true, {}}, now);
    pass(1min);
    EXPECT_FALSE(node.has_final_update());
    node.hear({7, noon - 3s, true, {}}, now);
    pass(1min);
    EXPECT_TRUE(node.has_final_update());
}

TEST_F(Node, AnEndedJobIsKeptUntilItsLastBatchIsAcknowledged) {
    start_job();
    end_job();
    node.forget_delivered(0, now);
    EXPECT_EQ(node.identities().size(), 1U);
    EXPECT_TRUE(node.take_updates(2).empty());
    node.forget_delivered(1, now);
    EXPECT_TRUE(node.identities().empty());
}

TEST_F(Node, AUserCannotTimeReadingsFinely) {
    start_job();
    const auto look = [&] {
        pass(100ms);
        node.refresh(request, now);
        sampler.settle(now);
        return node.snapshots(request, now).at(0).usage.until;
    };
    const WallTime first = look();
    EXPECT_EQ(look(), first);
    request.ending = true;
    EXPECT_EQ(look(), first + 200ms);
    EXPECT_EQ(look(), first + 200ms);
}

TEST_F(Node, GpusThatCannotBeReadAreNamedAsLeftOut) {
    HookEvent prolog = event(Kind::prolog);
    prolog.gpus = "0,1";
    tell(prolog);
    const NodeUsage usage = node.snapshots(request, now).at(0).usage;
    EXPECT_EQ(usage.gpu_count, 2);
    EXPECT_TRUE(contains(usage.notes.at(0), "GPU energy is left out"));
}

TEST_F(Node, GpusFromAPrologThatOneStepSetOffAreNotBelieved) {
    HookEvent prolog = event(Kind::prolog);
    prolog.gpus = "0";
    prolog.node_count = 3;
    tell(prolog);
    EXPECT_TRUE(contains(node.snapshots(request, now).at(0).usage.notes.at(0), "PrologFlags=Contain"));
}

TEST_F(Node, ATickBetweenThePrologAndTheFirstStepCostsNoCoverage) {
    pass(2900ms);
    tell(event(Kind::prolog));
    pass(200ms);
    tell(event(Kind::step_start, "batch"));
    pass(2s);
    EXPECT_EQ(end_job().usage.energy.covered, 2200ms);
}

TEST_F(Node, AStepThatWasNeverFoundIsOwnedUpTo) {
    reading.memory.reset();
    start_job();
    pass(10s);
    EXPECT_TRUE(contains(end_job().usage.shortfall, "could not watch every step"));
}

TEST_F(Node, FiguresThatAreNotSettledDoNotPassForCurrent) {
    start_job();
    pass(2s);
    node.refresh(request, now);
    EXPECT_TRUE(contains(node.snapshots(request, now).at(0).usage.shortfall, "slow meter"));
    sampler.settle(now);
    EXPECT_EQ(node.snapshots(request, now).at(0).usage.shortfall, "");
}

class HungGpu final : public Meter {
public:
    explicit HungGpu(std::shared_future<void> release)
        : Meter{{"GPU-0", "NVML", Part::gpu, {}, {}, 50, false, true, {}}}, release_{std::move(release)} {}

    Result<Reading> read() override {
        release_.wait();
        return fail("GPU-0 hung");
    }

private:
    std::shared_future<void> release_;
};

TEST(Sampler, AHungMeterHoldsUpTheOthersOnlyForAWhile) {
    std::promise<void> release;
    MonoTime now = mono_now();
    const Discovery meters{
        {std::make_shared<Package>(now), std::make_shared<HungGpu>(release.get_future())}, {}, {}, {}, {}};
    Sampler sampler{{meters, {{2}, 1}, [] { return std::optional{Duration{}}; }}, 10s, now, noon};
    JobRecorder& job = sampler.job(sampler.begin_job(now));
    job.holding().cores_by_socket = {2};
    now += 2s;
    sampler.sample(now);
    sampler.settle(now + 1s);
    EXPECT_FALSE(sampler.settled(now));
    sampler.settle(now + 5s);
    EXPECT_EQ(job.usage().energy.total(), joules(300));
    release.set_value();
}

}  // namespace
}  // namespace sjoule::test
