#include <atomic>

#include "measure/node/sampler.hpp"
#include "measure/sensors/fake_node.hpp"

namespace sjoule::test {
namespace {

// One job on a GPU that draws 100 W, under the real meters and sampler.
class GpuGauges : public FakeNode {
protected:
    using Values = std::vector<std::optional<std::int64_t>>;

    GpuGauges() {
        here.gpu_clock = [this] { return at(clock.load()); };
    }

    void tell_nvml(const std::string& readings) {
        gpu(0, 0, fmt::format("energy_mj {}\npower_mw 100000\n{}", 1 + now / 10us, readings));
    }

    void start_job() {
        sampler.emplace(find_hardware(here, [] { return std::optional{Duration{}}; }), 10s, at(now), noon);
        sampler->wait_for_slow_meters(mono_now() + 60s);
        job = &sampler->job(sampler->begin_job(at(now)));
        job->holding().cores_by_socket = {1, 0};
        job->gpus().hold(0, 1, 0);
    }

    void next_row(const std::string& readings) {
        clock = now += 10s;
        tell_nvml(readings);
        sampler->tick(at(now));
        sampler->wait_for_slow_meters(mono_now() + 60s);
        sampler->settle(at(now));
    }

    [[nodiscard]] Values values_of(Metric metric) const {
        Values values;
        for (const Series& series : job->snapshot().series) {
            if (series.metric != metric) continue;
            for (const Point& point : series.points) values.push_back(point.value);
        }
        return values;
    }

    void amd_card(const std::vector<std::pair<std::string, std::string>>& hwmon) {
        const std::string folder = "sys/class/drm/card0/device/";
        root.put(folder + "vendor", "0x1002\n");
        root.put(folder + "hwmon/hwmon7/power1_average", "300000000\n");
        for (const auto& [file, text] : hwmon) root.put(fmt::format("{}hwmon/hwmon7/{}", folder, file), text);
    }

    [[nodiscard]] std::optional<std::int64_t> read_gauge(Metric metric) const {
        return read(0).value().gpus.begin()->second.gauges.at(index_of(metric));
    }

    std::atomic<Duration> clock{};
    std::optional<Sampler> sampler;
    JobRecorder* job = nullptr;
};

TEST_F(GpuGauges, AFailedReadingIsAGapAndLeavesTheEnergyWhole) {
    tell_nvml("celsius 40\n");
    start_job();
    for (const char* readings : {"celsius 61\n", "", "celsius 63\n"}) next_row(readings);
    EXPECT_EQ(values_of(Metric::gpu_celsius), (Values{61, std::nullopt, 63}));
    EXPECT_EQ(values_of(Metric::gpu_joules), (Values{1000, 1000, 1000}));
}

TEST_F(GpuGauges, AGpuWithoutTheSensorHasNoSeries) {
    tell_nvml("");
    start_job();
    next_row("");
    EXPECT_EQ(values_of(Metric::gpu_celsius), Values{});
    EXPECT_EQ(values_of(Metric::gpu_joules), Values{1000});
}

TEST_F(GpuGauges, ASharedMigSliceHasItsBoardsValue) {
    root.put("gpus/0.0", "uuid MIG-a\nname Slice\nslices 1\n");
    tell_nvml("mig 1\n");
    start_job();
    job->gpus().hide_activity(true);
    next_row("mig 1\ncelsius 55\n");
    ASSERT_EQ(job->usage().gpus.at(0).uuid, "MIG-a");
    EXPECT_EQ(values_of(Metric::gpu_celsius), Values{55});
}

TEST_F(GpuGauges, TheRowsOfAPauseDoNotTakeALaterReadingForTheirOwn) {
    tell_nvml("celsius 40\n");
    start_job();
    next_row("celsius 41\n");
    sampler->meters().set_gpu_use(GpuUse::paused, at({}), at(now));
    sampler->wait_for_slow_meters(mono_now() + 60s);
    next_row("celsius 50\n");
    next_row("celsius 60\n");
    sampler->meters().set_gpu_use(GpuUse::reading, at({}), at(now));
    sampler->wait_for_slow_meters(mono_now() + 60s);
    next_row("celsius 70\n");
    EXPECT_EQ(values_of(Metric::gpu_celsius), (Values{41, std::nullopt, std::nullopt, 70}));
    EXPECT_EQ(values_of(Metric::gpu_joules), (Values{1000, 1000, 1000, 1000}));
}

TEST_F(GpuGauges, AmdGivesTheEdgeTemperatureOrElseTheHotspots) {
    amd_card({{"temp2_input", "71600\n"}});
    discover();
    EXPECT_EQ(read_gauge(Metric::gpu_celsius), 72);
    amd_card({{"temp1_input", "58000\n"}});
    discover();
    EXPECT_EQ(read_gauge(Metric::gpu_celsius), 58);
    amd_card({{"temp1_input", "0\n"}});
    EXPECT_EQ(read_gauge(Metric::gpu_celsius), std::nullopt);
}

TEST_F(GpuGauges, NvmlsClockFailsApartFromItsTemperature) {
    tell_nvml("");
    start_job();
    for (const char* readings : {"sm_mhz 1410\ncelsius 61\n", "celsius 62\n", "sm_mhz 210\n"}) next_row(readings);
    EXPECT_EQ(values_of(Metric::gpu_megahertz), (Values{1410, std::nullopt, 210}));
    EXPECT_EQ(values_of(Metric::gpu_celsius), (Values{61, 62, std::nullopt}));
}

TEST_F(GpuGauges, AmdGivesItsClockInHertz) {
    amd_card({{"freq2_input", "1600000000\n"}});
    discover();
    EXPECT_EQ(read_gauge(Metric::gpu_megahertz), std::nullopt);
    amd_card({{"freq1_input", "2450000000\n"}});
    EXPECT_EQ(read_gauge(Metric::gpu_megahertz), 2450);
}

// It reports whole watts, so its reading stands still at its power limit.
TEST_F(GpuGauges, AnAmdCardThatWarmsAtASteadyPowerKeepsItsEnergy) {
    amd_card({{"temp1_input", "40000\n"}});
    discover();
    for (int degrees = 45; degrees <= 80; degrees += 5) {
        amd_card({{"temp1_input", fmt::format("{}000\n", degrees)}});
        EXPECT_EQ(joules_of(pass(10s), Part::gpu), 3000);
    }
}

}  // namespace
}  // namespace sjoule::test
