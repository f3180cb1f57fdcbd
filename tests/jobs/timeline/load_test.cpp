#include "api/json/json.hpp"
#include "jobs/timeline/recorded_job.hpp"
#include "output/text/load_text.hpp"

namespace sjoule::test {
namespace {

// Each pair is a GPU's watts and utilisation.
RecordedJob gpu_job(std::initializer_list<std::pair<int, int>> gpus) {
    RecordedJob recorded{60};
    recorded.add_node("n1");
    recorded.add(Metric::cpu_milliseconds, 0);
    int index = 0;
    for (const auto& [watts, busy] : gpus) recorded.add_gpu(index++, watts, busy);
    return recorded;
}

// Each is the CPU milliseconds a second of a node with four CPUs.
RecordedJob cpu_job(std::initializer_list<int> nodes) {
    RecordedJob recorded{60};
    for (const int milliseconds : nodes) {
        recorded.add_node("n" + std::to_string(recorded.job.hosts.size() + 1));
        recorded.add(Metric::cpu_joules, 100);
        recorded.add(Metric::cpu_milliseconds, milliseconds);
    }
    return recorded;
}

TEST(Load, IsOfTheLastSecondsAndNotOfTheWholeRun) {
    RecordedJob recorded{60};
    recorded.add_node("n1");
    recorded.add(Metric::cpu_joules, [](int second) { return second < 55 ? 500 : 80; });
    recorded.add(Metric::dram_joules, 7);
    recorded.add(Metric::memory_bytes, [](int second) { return second < 59 ? 7 * gib : gib; });
    recorded.add(Metric::write_bytes, 2048);
    const JobLoad load = recorded.load();
    EXPECT_EQ(load.watts, 87);
    EXPECT_EQ(load.nodes.at(0).memory_bytes, gib);
    EXPECT_EQ(load.nodes.at(0).write_bytes_per_second, 2048);
    EXPECT_EQ(load.nodes.at(0).read_bytes_per_second, std::nullopt);
}

TEST(Load, AMeterWithoutAReadingLeavesThePowerUnknownRatherThanLow) {
    RecordedJob recorded = cpu_job({4000});
    recorded.add(Metric::dram_joules, [](int second) { return second < 58 ? Count{7} : Count{}; });
    EXPECT_EQ(recorded.load().watts, std::nullopt);
}

TEST(Load, AGpuIsJudgedByItsPowerBeforeItsUtilisation) {
    EXPECT_EQ(gpu_job({{300, 95}, {280, 90}}).load().verdict.text, "Its 2 GPUs are busy.");
    EXPECT_EQ(gpu_job({{52, 100}}).load().verdict.text, "Its GPU is idle.");
    EXPECT_EQ(gpu_job({{300, 0}}).load().verdict.text, "Its GPU is busy.");
    EXPECT_EQ(gpu_job({{300, 95}, {70, 0}}).load().verdict.text, "1 of its 2 GPUs is idle: n1 GPU 1.");
    EXPECT_EQ(gpu_job({{80, 20}}).load().verdict.text,
              "Its GPU is lightly used: 80 W, under the site's threshold of 100 W.");
}

TEST(Load, CpusAreJudgedWhereThereIsNoGpu) {
    EXPECT_EQ(cpu_job({3800, 3800}).load().verdict.text, "Its 8 CPUs are 95% busy.");
    EXPECT_EQ(cpu_job({1000}).load().verdict.text, "Its 4 CPUs are only 25% busy.");
    EXPECT_EQ(cpu_job({4000, 0, 10}).load().verdict.text, "It does no work on n[2-3].");
    EXPECT_EQ(cpu_job({0}).load().verdict.text, "Its 4 CPUs are idle.");
}

TEST(Load, QuietCpusAreNotBlamedWhenTheGpusCannotBeSeen) {
    RecordedJob recorded = cpu_job({0});
    recorded.job.gpu_count = 2;
    EXPECT_EQ(recorded.load().verdict.id, "unknown");
}

TEST(Load, StepsThatCouldNotBeWatchedAreNotCalledIdle) {
    RecordedJob recorded{60};
    recorded.add_node("n1").shortfall = notes::too_many_steps();
    recorded.add(Metric::cpu_milliseconds, 0);
    EXPECT_EQ(recorded.load().verdict.id, "unknown");
}

TEST(Load, MemoryNearItsLimitComesFirst) {
    RecordedJob recorded = gpu_job({{300, 95}});
    recorded.add(Metric::memory_bytes, 8 * gib - 1000);
    EXPECT_EQ(recorded.load().verdict.id, "memory-full");
}

TEST(Load, TheVerdictDoesNotSpeakForASilentNode) {
    const JobLoad load = cpu_job({4000, 4000}).load("n2");
    EXPECT_EQ(load.verdict.text, "The 4 CPUs read are 100% busy. No answer from n2.");
    EXPECT_EQ(load.watts, std::nullopt);
    EXPECT_EQ(load.nodes.at(0).watts, 100);
    EXPECT_EQ(load.nodes.at(1).watts, std::nullopt);
}

TEST(Load, OfManyNodesTheTextShowsTheQuietOnes) {
    RecordedJob recorded{10};
    for (int node = 0; node < 200; ++node) {
        recorded.add_node("node" + std::to_string(node));
        recorded.add(Metric::cpu_milliseconds, node == 150 ? 900 : 4000);
    }
    const std::string text = render_loads({recorded.load()}, {});
    EXPECT_TRUE(contains(text, "\nnode150 "));
    EXPECT_TRUE(contains(text, "16 least busy of 200 nodes"));
}

TEST(Load, SurvivesJson) {
    const std::string json = render_json(PageOfLoads{{gpu_job({{300, 95}}).load()}, "7"});
    EXPECT_EQ(render_json(parse_loads_json(json).value()), json);
}

TEST(Load, WattsThatWeTookAwayAreNoLightUse) {
    RecordedJob recorded{20};
    recorded.add_node("n1");
    recorded.add_gpu(0, 95, 100);
    EXPECT_EQ(recorded.load().verdict.id, "low-gpu-power");
    recorded.job.saving.allowed_slowdown = 0.05;
    recorded.job.saving.method = SavingMethod::ceiling;
    recorded.job.saving.control = ControlKind::gpu_clock;
    EXPECT_EQ(recorded.load().verdict.id, "busy");
}

}  // namespace
}  // namespace sjoule::test
