#include "jobs/timeline/timeline.hpp"

#include <fmt/core.h>

#include <random>

#include "jobs/timeline/recorded_job.hpp"

namespace sjoule::test {
namespace {

double joules_under(const Timeline& timeline) {
    const Panel power = panel_of(timeline, "power");
    double area = 0;
    for (const Trace& trace : power.traces) {
        for (std::size_t slice = 0; trace.kind == TraceKind::layer && slice < timeline.slices(); ++slice)
            area += trace.values[slice].value_or(0) * (timeline.edges[slice + 1] - timeline.edges[slice]);
    }
    return power.unit == "kW" ? area * 1000 : area;
}

double highest_in(const Panel& panel) {
    double highest = 0;
    for (std::size_t slice = 0; slice < panel.traces.at(0).values.size(); ++slice)
        highest = std::max(highest, panel.highest(slice).value_or(0));
    return highest;
}

std::vector<std::string> labels_in(const Panel& panel) {
    std::vector<std::string> labels;
    labels.reserve(panel.traces.size());
    for (const Trace& trace : panel.traces) labels.push_back(trace.label);
    return labels;
}

TEST(Timeline, OnlyAJobWithGpuTemperaturesHasTheirPanel) {
    RecordedJob recorded{20};
    recorded.add_node("n1");
    recorded.add_gpu(0, 300, 100);
    EXPECT_EQ(std::ranges::count(recorded.timeline().panels, "gpu_temperature", &Panel::id), 0);
    recorded.add(Metric::gpu_celsius, [](int second) { return second == 7 ? Count{} : Count{64}; }, "GPU-0");
    const Panel panel = panel_of(recorded.timeline(), "gpu_temperature");
    EXPECT_EQ(panel.unit, "degC");
    EXPECT_EQ(panel.traces.at(0).values.at(6), 64);
    EXPECT_TRUE(panel.is_gap(7));
}

TEST(Timeline, TheAreaUnderThePowerIsTheEnergyThatWasRead) {
    std::seed_seq seed{5};
    std::mt19937 random{seed};
    for (int round = 0; round < 20; ++round) {
        RecordedJob recorded{static_cast<int>(3 + random() % 4000)};
        double read = 0;
        const auto reading = [&](int) {
            const Count value = random() % 10 == 0 ? Count{} : Count{random() % 400};
            read += static_cast<double>(value.value_or(0));
            return value;
        };
        for (const char* node : {"n1", "n2", "n3"}) {
            recorded.add_node(node);
            recorded.add(Metric::cpu_joules, reading);
            recorded.add(Metric::dram_joules, reading);
        }
        const Timeline timeline = recorded.timeline();
        EXPECT_TRUE(timeline.is_consistent());
        EXPECT_NEAR(joules_under(timeline), read, read * 1e-3) << "round " << round;
    }
}

TEST(Timeline, ThinningADayKeepsAPeakAndADipOfOneSecond) {
    RecordedJob recorded{86'400};
    recorded.add_node("n1");
    recorded.add(Metric::cpu_joules, [](int second) { return second == 40'001 ? 900 : 100; });
    recorded.add(Metric::memory_bytes, [](int second) { return second == 7 ? 7 * gib : gib; });
    recorded.add(Metric::cpu_milliseconds, [](int second) { return second == 86'399 ? 0 : 4000; });
    const Timeline timeline = recorded.timeline();
    EXPECT_LE(timeline.slices(), 1000U);
    EXPECT_EQ(highest_in(panel_of(timeline, "power")), 900);
    EXPECT_EQ(highest_in(panel_of(timeline, "memory")), 7);
    EXPECT_EQ(panel_of(timeline, "cpu").traces.at(0).lows.back(), 0);
    EXPECT_EQ(panel_of(timeline, "cpu").traces.at(0).highs.back(), 100);
}

TEST(Timeline, AGapIsNeitherZeroNorBridged) {
    RecordedJob recorded{100};
    recorded.add_node("n1");
    const auto with_gap = [](int second) { return second >= 40 && second < 60 ? Count{} : 100; };
    recorded.add(Metric::cpu_joules, with_gap);
    recorded.add(Metric::cpu_milliseconds, with_gap);
    const Timeline timeline = recorded.timeline();
    ASSERT_GE(timeline.panels.size(), 2U);
    for (const Panel& panel : timeline.panels) {
        for (std::size_t slice = 0; slice < 100; ++slice)
            EXPECT_EQ(panel.is_gap(slice), slice >= 40 && slice < 60) << panel.id << " at " << slice;
    }
}

TEST(Timeline, ASilentNodeDoesNotLookLikeAFallInPower) {
    RecordedJob recorded{100};
    recorded.add_node("n1");
    recorded.add(Metric::cpu_joules, 100);
    recorded.add_node("n2");
    recorded.add(Metric::cpu_joules, [](int second) { return second < 50 ? Count{70} : Count{}; });
    const Timeline timeline = recorded.timeline();
    const Trace unread = panel_of(timeline, "power").traces.back();
    EXPECT_EQ(unread.kind, TraceKind::unread);
    EXPECT_EQ(unread.values.at(20), 0);
    EXPECT_EQ(unread.values.at(80), 70);
    EXPECT_EQ(joules_under(timeline), 13'500);
}

TEST(Timeline, APartThatIsUnreadIsNotZeroThoughTheOthersAreRead) {
    RecordedJob recorded{100};
    recorded.add_node("n1");
    recorded.add(Metric::gpu_joules, [](int second) { return second < 50 ? Count{300} : Count{}; });
    recorded.add(Metric::cpu_joules, 100);
    const Panel power = panel_of(recorded.timeline(), "power");
    EXPECT_EQ(power.traces.at(0).values.at(80), std::nullopt);
    EXPECT_EQ(power.traces.at(1).values.at(80), 100);
}

TEST(Timeline, AThousandNodesAreABandWithTheStragglersNamed) {
    RecordedJob recorded{60};
    for (int node = 0; node < 1000; ++node) {
        recorded.add_node(fmt::format("n{}", node));
        recorded.add(Metric::cpu_milliseconds, [&](int second) {
            if (node == 731) return 0;
            return node == 12 && second > 40 ? 1000 : 3600 + node % 5 * 100;
        });
    }
    const Panel cpu = panel_of(recorded.timeline(), "cpu");
    EXPECT_EQ(labels_in(cpu), (std::vector<std::string>{"the other 998 nodes: median and range", "n731", "n12"}));
    EXPECT_EQ(cpu.traces[0].low(50), 90);
    EXPECT_EQ(cpu.traces[0].values[50], 95);
    EXPECT_EQ(cpu.traces[0].high(50), 100);
}

TEST(Timeline, NodesThatAllScatterHaveNoStraggler) {
    RecordedJob recorded{60};
    for (int node = 0; node < 20; ++node) {
        recorded.add_node(fmt::format("n{}", node));
        recorded.add(Metric::cpu_milliseconds, [&](int second) { return (node + second) % 20 * 200; });
    }
    EXPECT_EQ(labels_in(panel_of(recorded.timeline(), "cpu")), std::vector<std::string>{"20 nodes: median and range"});
}

TEST(Timeline, GpusComeInSlurmsOrderWithTheThresholdAndTheLimit) {
    RecordedJob recorded{10};
    recorded.add_node("n1");
    recorded.add_gpu(1, 300, 90);
    recorded.add_gpu(0, 60, 0);
    const Panel power = panel_of(recorded.timeline(), "gpu_power");
    EXPECT_EQ(labels_in(power), (std::vector<std::string>{"GPU 0", "GPU 1"}));
    EXPECT_EQ(power.traces[0].values.at(5), 60);
    EXPECT_EQ(power.levels.at(0).value, 100);
    EXPECT_EQ(power.levels.at(1).value, 400);
}

TEST(Timeline, TwoSlicesOfOneBoardDivideItsPowerAndItsThreshold) {
    RecordedJob recorded{10};
    NodeUsage& usage = recorded.add_node("n1");
    recorded.add_gpu(0, 80, 50).share = 0.25;
    usage.gpus.push_back(usage.gpus[0]);
    usage.gpus[1].uuid = "MIG-other";
    const Timeline timeline = recorded.timeline();
    const Panel power = panel_of(timeline, "gpu_power");
    ASSERT_FALSE(power.traces.empty());
    for (const Trace& trace : power.traces) EXPECT_EQ(trace.values.at(5), 40);
    EXPECT_EQ(power.levels.at(0).value, 25);
    EXPECT_EQ(joules_under(timeline), 800);
}

TEST(Timeline, TheClustersDayHasAGapWhereItHasNoBooks) {
    const Timeline day = timeline_of({minute_of_books(noon, 60), minute_of_books(noon + 10min, 120)});
    EXPECT_EQ(day.edges, (std::vector<double>{0, 60, 600, 660}));
    EXPECT_EQ(day.panels.at(0).traces.at(0).values, (std::vector<Real>{10, std::nullopt, 20}));
}

StepFigures step(const std::string& id, std::chrono::seconds from, double seconds, Outcome outcome = success) {
    return {id, noon + from, seconds, outcome, {}, {}};
}

TEST(StepLanes, StepsThatOverlapLieApartAndTheExternStepIsLeftOut) {
    const auto bars = lay_out_steps({step("batch", 0s, 100), step("extern", 0s, 100), step("0", 0s, 50),
                                     step("1", 10s, 20, {Outcome::exited, 3}), step("2", 50s, 50)},
                                    noon, 100);
    std::map<std::string, int> lanes;
    for (const StepBar& bar : bars) lanes[bar.label] = bar.lane;
    EXPECT_EQ(lanes, (std::map<std::string, int>{{"batch", 0}, {"0", 1}, {"2", 1}, {"1: exit 3", 2}}));
}

TEST(StepLanes, AStepSpansItsSuspensionAndASilentNodeIsNoFailure) {
    StepFigures suspended = step("0", 0s, 20);
    suspended.end = noon + 90s;
    const auto bars = lay_out_steps({suspended, step("1", 90s, 5, {Outcome::partly_seen})}, noon, 100);
    EXPECT_EQ(bars.at(0).to_seconds, 90);
    EXPECT_FALSE(bars.at(1).failed);
}

TEST(StepLanes, AFloodOfStepsSharesOneBarThatCountsThem) {
    std::vector<StepFigures> steps;
    steps.reserve(5000);
    for (int i = 0; i < 5000; ++i) steps.push_back(step(std::to_string(i), i * 1s, 1));
    const auto bars = lay_out_steps(steps, noon, 5000);
    ASSERT_EQ(bars.size(), 1U);
    EXPECT_EQ(bars[0].label, "5000 steps");
    EXPECT_EQ(bars[0].to_seconds, 5000);
}

TEST(Timeline, ASlowedJobHasAPanelOfItsLevel) {
    RecordedJob recorded{20};
    recorded.add_node("n1");
    recorded.add_gpu(0, 300, 100);
    EXPECT_EQ(std::ranges::count(recorded.timeline().panels, "level", &Panel::id), 0);
    recorded.add(Metric::level_percent, [](int second) { return second < 5 ? Count{} : Count{85}; });
    const Panel panel = panel_of(recorded.timeline(), "level");
    EXPECT_EQ(panel.unit, "%");
    EXPECT_EQ(panel.traces.at(0).values.at(10), 85);
}

}  // namespace
}  // namespace sjoule::test
