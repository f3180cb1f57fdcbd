#include <fmt/core.h>

#include "ledger/odometer.hpp"
#include "node/hardware.hpp"
#include "sensors/nvml.hpp"
#include "sensors/power_model.hpp"
#include "sensors/rapl.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

using Names = std::vector<std::string>;

class Meters : public testing::Test {
protected:
    Meters() {
        here.sysroot = root.path();
        here.nvml_library = SJOULE_SIMULATED_NVML;
        here.topology = {{4, 4}, 1};
    }

    void zone(const std::string& folder, const std::string& name, const std::string& counter = "1000\n") {
        root.put("sys/class/powercap/" + folder + "/name", name + "\n");
        root.put("sys/class/powercap/" + folder + "/energy_uj", counter);
        root.put("sys/class/powercap/" + folder + "/max_energy_range_uj", "262143328850\n");
    }

    void gpu(int index, int minor, const std::string& readings, const std::string& name = "NVIDIA A100-SXM4-80GB") {
        root.put(fmt::format("gpus/{}", index),
                 fmt::format("uuid GPU-{0}\nname {3}\nminor {1}\nbus {0}\nlimit_mw 400000\n{2}", index, minor, readings,
                             name));
    }

    [[nodiscard]] Names names() const {
        Names all;
        all.reserve(found.meters.size());
        for (const auto& meter : found.meters) all.push_back(meter->info().name);
        return all;
    }

    Scratch root;
    Variable sysroot{"SJOULE_SYSROOT", root.path()};
    Surroundings here;
    Discovery found;
};

TEST_F(Meters, RaplCountsEachJouleOnce) {
    zone("intel-rapl:0", "package-0");
    zone("intel-rapl:0:0", "core");
    zone("intel-rapl:0:1", "uncore");
    zone("intel-rapl:0:2", "dram");
    zone("intel-rapl:0/intel-rapl:0:2", "dram");
    zone("intel-rapl:1", "psys");
    zone("intel-rapl-mmio:0", "package-0");
    discover_rapl(here, found);
    EXPECT_EQ(names(), (Names{"package-0", "package-0-dram"}));
    EXPECT_EQ(found.meters[1]->info().part, Part::dram);
}

TEST_F(Meters, RaplTakesTheSocketFromTheNameAndNotTheFolder) {
    zone("intel-rapl:0", "package-1");
    zone("intel-rapl:a", "package-0");
    discover_rapl(here, found);
    ASSERT_EQ(names(), (Names{"package-0", "package-1"}));
    EXPECT_EQ(found.meters[0]->info().socket, 0U);
    EXPECT_EQ(found.meters[1]->info().socket, 1U);
}

TEST_F(Meters, IntelDiesAddUpButAmdDiesMirrorTheirSocket) {
    here.topology = {{8}, 1};
    here.power.cpu_idle_watts = 60;
    zone("intel-rapl:0", "package-0-die-0");
    zone("intel-rapl:1", "package-0-die-1");
    discover_rapl(here, found);
    ASSERT_EQ(found.meters.size(), 2U);
    EXPECT_EQ(found.meters[0]->info().idle_watts, 30);

    found = {};
    here.cpu =
        parse_cpu_type("processor\t: 0\nvendor_id\t: AuthenticAMD\nmodel name\t: AMD Ryzen Threadripper 1950X\n");
    discover_rapl(here, found);
    ASSERT_EQ(found.meters.size(), 1U);
    EXPECT_EQ(found.meters[0]->info().idle_watts, 60);
}

TEST_F(Meters, RaplWrapsAtItsZonesOwnRange) {
    zone("intel-rapl:0", "package-0", "262143328000\n");
    discover_rapl(here, found);
    const Reading before = found.meters[0]->read().value();
    zone("intel-rapl:0", "package-0", "150\n");
    EXPECT_EQ(energy_between(before, found.meters[0]->read().value(), found.meters[0]->info()), Microjoules{1000});
}

TEST_F(Meters, AnUnusableRaplIsExplainedAndAModelStandsIn) {
    zone("intel-rapl:0", "package-0", "");
    const Hardware hardware = find_hardware(here, [] { return std::optional{Duration{}}; });
    ASSERT_EQ(hardware.found.meters.size(), 1U);
    EXPECT_TRUE(hardware.found.meters[0]->info().modelled);
    EXPECT_TRUE(contains(hardware.found.notes.at(0), "intel-rapl:0/energy_uj"));
    EXPECT_TRUE(contains(hardware.found.notes.at(1), "estimated"));
}

TEST_F(Meters, NoModelIsAddedBesideAMeter) {
    zone("intel-rapl:0", "package-0");
    found = find_hardware(here, [] { return std::optional{Duration{}}; }).found;
    EXPECT_EQ(names(), Names{"package-0"});
    EXPECT_TRUE(found.notes.empty());
}

TEST_F(Meters, TheModelRunsFromIdleToPeakWithLoad) {
    here.power.cpu_idle_watts = 50;
    here.power.cpu_peak_watts = 250;
    Duration cpu_time{};
    model_unmetered_cpu(here, [&] { return std::optional{cpu_time}; }, found);
    const Reading before = found.meters[0]->read().value();
    cpu_time = 8 * 5ms;
    const Reading after = found.meters[0]->read().value();
    EXPECT_EQ(*after.counter - *before.counter, energy_at(100, after.at - before.at) + energy_at(400, 5ms));
}

TEST_F(Meters, NvmlPrefersTheCounterThenPowerThenAModel) {
    gpu(0, 0, "energy_mj 7000\npower_mw 90000\nbusy_percent 40\nmemory_bytes 4096\n");
    gpu(1, 1, "power_mw 90000\n", "Tesla P100");
    gpu(2, 2, "busy_percent 100\n");
    gpu(3, 3, "energy_mj 7000\npower_mw 80000\n", "NVIDIA GH200 120GB");
    discover_nvml(here, found);
    ASSERT_EQ(names(), (Names{"GPU-0", "GPU-1", "GPU-2", "GPU-3"}));
    const Reading counted = found.meters[0]->read().value();
    EXPECT_EQ(counted.counter, joules(7));
    EXPECT_EQ(counted.gpu.utilization, 0.4);
    EXPECT_EQ(counted.gpu.memory_bytes, 4096);
    EXPECT_EQ(found.meters[1]->read()->watts, 90);
    EXPECT_FALSE(found.meters[1]->read()->gpu.utilization);
    EXPECT_TRUE(found.meters[2]->info().modelled);
    EXPECT_EQ(found.meters[2]->read()->watts, 400);
    EXPECT_FALSE(found.meters[3]->read()->counter);
}

TEST_F(Meters, ALostGpuIsAnErrorAndNotZeroWatts) {
    gpu(0, 0, "energy_mj 7000\n");
    discover_nvml(here, found);
    gpu(0, 0, "status 15\n");
    EXPECT_TRUE(contains(found.meters[0]->read().error().message, "fallen off the bus"));
}

TEST_F(Meters, AMissingLibraryIsNoFaultButABrokenDriverIs) {
    root.put("gpus/init", "18\n");
    discover_nvml(here, found);
    EXPECT_TRUE(contains(found.gpu_fault, "does not match the driver"));

    found = {};
    here.nvml_library = root / "absent.so";
    discover_nvml(here, found);
    EXPECT_TRUE(found.meters.empty() && found.gpu_fault.empty());
}

TEST_F(Meters, SlurmsGpuIsFoundByDeviceFileAndNotByNvmlsIndex) {
    gpu(0, 1, "energy_mj 1\n");
    gpu(1, 0, "energy_mj 1\n");
    root.put("gres.conf", "Name=gpu File=/dev/nvidia[0-1]\n");
    const Hardware hardware = find_hardware(here, [] { return std::optional{Duration{}}; });
    const auto meters = meters_of_slurm_gpus(hardware, {0}, "n1", root / "gres.conf");
    EXPECT_EQ(hardware.gpu_of(meters.value().at(0))->uuid, "GPU-1");
    EXPECT_FALSE(meters_of_slurm_gpus(hardware, {2}, "n1", root / "gres.conf"));
}

TEST_F(Meters, NoGpuIsGuessedWhenOneIsSlicedOrCannotBeOpened) {
    gpu(0, 0, "energy_mj 1\n");
    for (const auto& [readings, reason] :
         {std::pair{"energy_mj 1\nmig 1\n", "MIG"}, std::pair{"status 15\n", "GPU 1"}}) {
        gpu(1, 1, readings);
        const Hardware hardware = find_hardware(here, [] { return std::optional{Duration{}}; });
        EXPECT_TRUE(contains(meters_of_slurm_gpus(hardware, {0}, "n1", "").error().message, reason));
    }
}

TEST(Topology, CountsCoresBySocketAndThreadsByCore) {
    const Scratch cpus;
    cpus.put("online", "0-7\n");
    for (int cpu = 0; cpu < 8; ++cpu) {
        cpus.put(fmt::format("cpu{}/topology/physical_package_id", cpu), cpu % 2 == 0 ? "0\n" : "3\n");
        cpus.put(fmt::format("cpu{}/topology/thread_siblings_list", cpu), fmt::format("{},{}\n", cpu % 4, cpu % 4 + 4));
    }
    const Topology topology = read_topology(cpus.path());
    EXPECT_EQ(topology.cores_by_socket, (std::vector{2, 2}));
    EXPECT_EQ(topology.threads_per_core, 2);
    EXPECT_EQ(with_core_count(topology, 8).cores_by_socket, (std::vector{4, 4}));
    EXPECT_EQ(with_core_count(topology, 8).threads_per_core, 1);
}

}  // namespace
}  // namespace sjoule::test
