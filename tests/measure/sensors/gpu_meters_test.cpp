#include <thread>

#include "core/system/clock.hpp"
#include "measure/node/gpu_watch.hpp"
#include "measure/node/meter_notes.hpp"
#include "measure/node/slurm_node.hpp"
#include "measure/sensors/fake_node.hpp"

namespace sjoule::test {
namespace {

class Gpus : public FakeNode {
protected:
    // The UUIDs of what Slurm calls by these numbers, or why they cannot be told.
    std::string allotted(std::vector<int> indices, const std::string& gres_conf, const std::string& ids = "") {
        root.put("gres.conf", gres_conf);
        const auto positions = find_allocated_gpus(found(), {std::move(indices), ids, "n1", "", root / "gres.conf"});
        if (!positions) return positions.error().message;
        std::string uuids;
        for (const std::size_t position : *positions) uuids += found().gpus.at(position).uuid + " ";
        return uuids;
    }

    void slice(const std::string& file, int sevenths, const std::string& readings = "") {
        root.put("gpus/" + file,
                 fmt::format("uuid MIG-{0}\nname NVIDIA H100 MIG {1}g\nslices {1}\n{2}", file, sevenths, readings));
    }

    // GPM has nothing to say until two samples lie 100 ms apart.
    GpuActivity with_sm_activity(const std::string& uuid) {
        for (const MonoTime deadline = mono_now() + 30s; mono_now() < deadline; std::this_thread::sleep_for(10ms)) {
            if (const GpuActivity activity = read(0).value().gpus.at(uuid); activity.sm_activity) return activity;
        }
        ADD_FAILURE() << uuid << " gave no SM activity";
        return {};
    }

    void amd(int card, const std::string& bus, const std::string& device, const std::string& microwatts) {
        const std::string folder = fmt::format("sys/class/drm/card{}/device/", card);
        root.put(folder + "vendor", "0x1002\n");
        root.put(folder + "device", device + "\n");
        root.put(folder + "uevent", "DRIVER=amdgpu\nPCI_SLOT_NAME=0000:" + bus + ":00.0\n");
        root.put(folder + "unique_id", bus + "\n");
        root.put(folder + fmt::format("drm/renderD{}/dev", 128 + card), "");
        root.put(folder + "gpu_busy_percent", fmt::format("{}\n", 10 * card));
        root.put(folder + "hwmon/hwmon7/" + (device.starts_with("0x74a") ? "power1_input" : "power1_average"),
                 microwatts);
    }

    void accumulate(std::uint64_t units, char revision, std::size_t offset) {
        std::string table(120, '\xff');
        table[2] = 1;
        table[3] = revision;
        for (std::size_t byte = 0; byte < 8; ++byte) table[offset + byte] = static_cast<char>(units >> 8 * byte);
        root.put("sys/class/drm/card0/device/gpu_metrics", table);
    }
};

TEST_F(Gpus, NvmlPrefersTheCounterThenPowerThenAModel) {
    gpu(0, 0, "energy_mj 7000\npower_mw 90000\nbusy_percent 40\nmemory_bytes 4096\n");
    gpu(1, 1, "power_mw 90000\n", "Tesla P100");
    gpu(2, 2, "busy_percent 100\n");
    discover();
    const Reading counted = read(0).value();
    EXPECT_EQ(counted.counter, joules(7));
    EXPECT_EQ(counted.gpus.at("GPU-0").momentary_utilization, 0.4);
    EXPECT_EQ(counted.gpus.at("GPU-0").memory_bytes, 4096);
    EXPECT_FALSE(counted.gpus.at("GPU-0").sm_activity);
    gpu(0, 0, "energy_mj 207000\npower_mw 90000\n");
    const NodeBalance books = pass(2s);
    EXPECT_EQ(joules_of(books, Part::gpu), 200 + 180 + 800);
    EXPECT_EQ(books.estimated, joules(800));
}

TEST_F(Gpus, AModelledGpuOfAnUnknownTypeIsSaidToBeUnknown) {
    gpu(0, 0, "busy_percent 100\n");
    gpu(1, 1, "busy_percent 100\n", "NVIDIA T400");
    gpu(2, 2, "power_mw 90000\n", "NVIDIA T600");
    discover();
    JobAccount account;
    account.sources = {0, 1, 2};
    NodeUsage usage;
    credit_meters(account, found(), usage);
    ASSERT_EQ(usage.notes.size(), 1U);
    EXPECT_EQ(usage.notes[0].code, "gpu-type-unknown");
    EXPECT_NE(usage.notes[0].text.find("type NVIDIA T400 "), std::string::npos);
}

TEST_F(Gpus, AResetCounterIsBridgedByPower) {
    gpu(0, 0, "energy_mj 9000000\npower_mw 200000\n");
    discover();
    gpu(0, 0, "energy_mj 5\npower_mw 200000\n");
    EXPECT_EQ(joules_of(pass(10s), Part::gpu), 2000);
}

TEST_F(Gpus, ALostGpuIsAGapUntilItIsBackUnderAnotherHandle) {
    gpu(0, 0, "energy_mj 7000\n");
    discover();
    gpu(0, 0, "status 15\n");
    EXPECT_TRUE(contains(read(0).error().message, "fallen off the bus"));
    EXPECT_FALSE(joules_of(pass(1s), Part::gpu));
    root.put("gpus/0", "status 15\n");
    root.put("gpus/1", "uuid GPU-0\nenergy_mj 1000\n");
    pass(1s);
    root.put("gpus/1", "uuid GPU-0\nenergy_mj 61000\n");
    EXPECT_EQ(joules_of(pass(1s), Part::gpu), 60);
}

TEST_F(Gpus, AMissingLibraryIsNoFaultButABrokenDriverIs) {
    root.put("gpus/init", "18\n");
    discover();
    EXPECT_TRUE(contains(found().gpu_fault, "does not match the driver"));
    here.nvml_library = root / "absent.so";
    discover();
    EXPECT_TRUE(found().gpus.empty() && found().gpu_fault.empty());
}

TEST_F(Gpus, ADriverThatHangsAtTheStartDelaysNoOtherMeterAndIsUsedOnceItAnswers) {
    zone("intel-rapl:0", "package-0");
    gpu(0, 0, "energy_mj 1\n");
    root.put("gpus/0.hung", "");
    here.driver_timeout = 50ms;
    discover();
    EXPECT_EQ(names(), Names{"package-0"});
    EXPECT_TRUE(contains(found().gpu_fault, "does not answer"));
    std::remove((root / "gpus/0.hung").c_str());
    here.driver_timeout = 60s;
    while (!found().gpu_fault.empty()) discover();
    EXPECT_EQ(names(), (Names{"package-0", "GPU-0"}));
}

TEST_F(Gpus, AJobWithAllOfThemNeedsNoOrderAndIsGivenNoGuessedNumbers) {
    gpu(0, 1, "energy_mj 1\n");
    gpu(1, 0, "energy_mj 1\n");
    discover();
    EXPECT_TRUE(contains(allotted({0}, "Include missing.conf"), "missing.conf"));

    Sampler sampler{hardware, 10s, at(0s), noon};
    SlurmNode node{sampler, "n1", root / "gres.conf", {}};
    HookEvent prolog;
    prolog.at = at(0s);
    prolog.job = identity(7);
    prolog.gpus = "0,1";
    node.handle(prolog, 1, at(0s));
    sampler.settle_without_waiting();
    const NodeUsage usage = node.snapshots({{7}, {}, {}, false}, at(0s)).at(0).usage;
    ASSERT_EQ(usage.gpus.size(), 2U);
    EXPECT_EQ(usage.gpus[1].uuid, "GPU-1");
    EXPECT_FALSE(usage.gpus[0].slurm_index || usage.gpus[1].slurm_index);
}

TEST_F(Gpus, ProcessesComeFromTheCallWhoseEntriesNeverChangedSize) {
    here.list_gpu_pids = true;
    gpu(0, 0, "energy_mj 1\n");
    root.put("gpus/0.pids", "0 4100\n1 4200\n2 4300\n");
    discover();
    EXPECT_EQ(read(0).value().gpus.at("GPU-0").pids, (std::vector{4100, 4200, 4300}));
}

TEST_F(Gpus, SlurmsGpuIsFoundByDeviceFileAndNotByAnyIndex) {
    gpu(0, 1, "energy_mj 1\n", "Tesla P100");
    gpu(1, 0, "energy_mj 1\n", "NVIDIA RTX A5000");
    discover();
    EXPECT_EQ(allotted({0}, "Name=gpu File=/dev/nvidia[0-1]"), "GPU-1 ");
    EXPECT_EQ(allotted({1}, "Name=gpu File=/dev/nvidia[0-1]", "0"), "GPU-0 ");
    EXPECT_TRUE(contains(allotted({2}, "Name=gpu File=/dev/nvidia[0-1]"), "GPU 2 is not one"));
}

TEST_F(Gpus, WithOneLostOthersAreMatchedOnlyWhereNoNumberCanHaveShifted) {
    gpu(0, 0, "status 15\n");
    gpu(1, 1, "energy_mj 1\n");
    discover();
    EXPECT_EQ(allotted({1}, "Name=gpu File=/dev/nvidia[0-1]"), "GPU-1 ");
    EXPECT_TRUE(contains(allotted({0}, "Name=gpu File=/dev/nvidia[0-1]"), "cannot open its GPU 0"));
    EXPECT_TRUE(contains(allotted({0}, "AutoDetect=nvml"), "cannot open its GPU 0"));
}

TEST_F(Gpus, SmActivityIsReadWhereGpmExistsUnlessDeclined) {
    gpu(0, 0, "energy_mj 1\nbusy_percent 100\ngpm 1\nsm_percent 12\n");
    here.read_sm_activity = false;
    discover();
    const std::shared_ptr<Meter> declined = found().meters.at(0);
    here.read_sm_activity = true;
    discover();
    EXPECT_EQ(with_sm_activity("GPU-0").sm_activity, 0.12);
    // This meter was first read before the other, so it too would have a value by now.
    EXPECT_FALSE(declined->read().value().gpus.at("GPU-0").sm_activity);
}

TEST_F(Gpus, AMigSliceHasItsOwnMemoryAndActivityAndItsShareOfTheBoard) {
    here.power.gpu_idle_watts = 70;
    gpu(0, 0, "energy_mj 0\nmig 1\ngpm 1\n");
    slice("0.0", 3);
    slice("0.1", 1, "memory_bytes 4096\nsm_percent 80\n");
    slice("0.3", 2);
    gpu(1, 1, "energy_mj 0\n");
    discover();
    EXPECT_EQ(allotted({0, 2}, "AutoDetect=nvml", "0,MIG-0.1"), "GPU-1 MIG-0.1 ");
    EXPECT_TRUE(contains(allotted({1}, "AutoDetect=nvml", "MIG-other"), "MIG slice"));
    EXPECT_TRUE(contains(allotted({1}, "AutoDetect=nvml"), "GPU 1 is not one"));

    JobAccount& job = ledger->open(1, at(now));
    GpuWatch watch{job, hardware};
    watch.hold(0, 1, 1);
    watch.hold(1, 1, 2);
    gpu(0, 0, "energy_mj 270000\nmig 1\ngpm 1\n");
    pass(1s);
    GpuHistory history;
    for (const Duration time : {0s, 1s}) history.add(at(time), {{"MIG-0.1", with_sm_activity("MIG-0.1")}});
    const auto usage = watch.publish(at(0s), at(1s), ledger->meters(), history);
    EXPECT_EQ(usage.at(0).energy, joules(30 + 150));
    EXPECT_EQ(usage.at(1).energy, joules(10 + 50));
    EXPECT_EQ(usage.at(1).peak_memory_bytes, 4096);
    EXPECT_EQ(usage.at(1).sm_busy, 800ms);
    EXPECT_EQ(usage.at(1).watched, 0s);
    EXPECT_NEAR(usage.at(1).idle_watts, 10, 1e-9);
}

TEST_F(Gpus, JobsThatEachSeemToHoldAGpuShareItAndAreRememberedToHave) {
    gpu(0, 0, "power_mw 100000\n");
    discover();
    GpuWatch first{ledger->open(1, at(now)), hardware};
    first.hold(0, 1, 0);
    pass(10s);
    EXPECT_EQ(first.publish(at(0s), at(10s), ledger->meters(), {}).at(0).share, 1);

    JobAccount& other = ledger->open(2, at(now));
    GpuWatch second{other, hardware};
    second.hold(0, 1, 0);
    pass(10s);
    EXPECT_EQ(first.publish(at(10s), at(20s), ledger->meters(), {}).at(0).share, 15.0 / 20);
    EXPECT_EQ(second.publish(at(10s), at(20s), ledger->meters(), {}).at(0).energy, joules(500));

    other.holding.gpus.clear();
    pass(20s);
    EXPECT_EQ(first.publish(at(20s), at(40s), ledger->meters(), {}).at(0).share, 35.0 / 40);
}

TEST_F(Gpus, AnMi250xHasOneMeterForTwoDies) {
    amd(0, "c1", "0x7408", "89000000\n");
    amd(1, "c6", "0x7408", "0\n");
    amd(2, "c9", "0x7408", "93000000\n");
    amd(3, "ce", "0x7408", "");
    root.put("sys/class/drm/card0-DP-1/device/vendor", "0x1002\n");
    discover();
    EXPECT_EQ(names(), (Names{"GPU-c1", "GPU-c9", "cpu-model"}));
    EXPECT_EQ(allotted({1, 2}, "AutoDetect=rsmi"), "GPU-c6 GPU-c9 ");
    EXPECT_EQ(read(1).value().gpus.at("GPU-ce").momentary_utilization, 0.3);

    here.power.gpu_idle_watts = 89;
    discover();
    JobAccount& job = ledger->open(1, at(now));
    GpuWatch{job, hardware}.hold(1, 1, 1);
    EXPECT_EQ(joules_of(pass(2s), Part::gpu), 2 * (89 + 93));
    EXPECT_EQ(job.energy.by_quality.at(index_of(Quality::apportioned)), joules(89));
}

TEST_F(Gpus, AmdsAccumulatorCountsInItsOwnUnitAtEachVersionsOffset) {
    amd(0, "03", "0x740f", "1000000\n");
    for (const auto& [revision, offset] :
         {std::pair{3, 24U}, std::pair{5, 88U}, std::pair{6, 16U}, std::pair{7, 24U}, std::pair{8, 24U}}) {
        accumulate(1, static_cast<char>(revision), offset);
        discover();
        NodeBalance books;
        for (std::uint64_t step = 1; step <= 12; ++step) {
            accumulate(1 + 28'500'000 * step, static_cast<char>(revision), offset);
            books += pass(10s);
        }
        EXPECT_EQ(joules_of(books, Part::gpu), 5219);
    }
    accumulate(5, 10, 24);
    EXPECT_FALSE(read(0).value().counter);
}

TEST_F(Gpus, AmdsListOfAttributesIsSearchedForTheAccumulator) {
    amd(0, "03", "0x75a3", "1000000\n");
    std::string table{"\x00\x00\x01\x09\x03\x00\x00\x00", 8};
    const auto add = [&](std::uint64_t value, std::size_t bytes) {
        for (std::size_t byte = 0; byte < bytes; ++byte) table += static_cast<char>(value >> 8 * byte);
    };
    // The kernel's encoding is the unit, the type, the id and the count. Type 2 has 16 bits, and type 6 has 64.
    add(2U << 24U | 2U << 20U | 0U << 10U | 1U, 8);
    add(45, 2);
    add(1U << 24U | 2U << 20U | 33U << 10U | 3U, 8);
    add(0, 6);
    add(6U << 20U | 7U << 10U | 1U, 8);
    add(65536UL * 1234, 8);
    root.put("sys/class/drm/card0/device/gpu_metrics", table);
    discover();
    EXPECT_EQ(found().gpus.at(0).model, "AMD Instinct MI355X");
    EXPECT_EQ(read(0).value().counter, joules(1234));
    root.put("sys/class/drm/card0/device/gpu_metrics", table.substr(0, table.size() - 1));
    EXPECT_FALSE(read(0).value().counter);
}

TEST_F(Gpus, ABoardsWorkGoesToTheBusySlice) {
    const auto write = [&](int total_joules) {
        gpu(0, 0, fmt::format("mig 1\nenergy_mj {}000\npower_mw 350000\n", total_joules));
    };
    here.power.gpu_idle_watts = 70;
    write(1);
    slice("0.0", 3);
    slice("0.1", 3);
    discover();
    GpuHistory history;
    for (const Duration time : {0s, 10s})
        history.add(
            at(time),
            {{"MIG-0.0", {.utilization = {}, .sm_activity = 0.99, .celsius = {}, .memory_bytes = {}, .pids = {}}},
             {"MIG-0.1", {.utilization = {}, .sm_activity = 0, .celsius = {}, .memory_bytes = {}, .pids = {}}}});
    std::vector<JobAccount*> jobs;
    for (const std::size_t number : {0U, 1U}) {
        GpuWatch watch{*jobs.emplace_back(&ledger->open(number, at(now))), hardware};
        watch.hold(number, 1, {});
        watch.post_activity(at(0s), at(10s), history);
    }
    write(1 + 700 + 1010);
    pass(10s);
    // Each holds 3/7 of the 700 J of baseline. The work goes 100 : 1.
    EXPECT_EQ(whole_joules(*jobs[0]->energy.by_part.at(index_of(Part::gpu))), 300 + 1000);
    EXPECT_EQ(whole_joules(*jobs[1]->energy.by_part.at(index_of(Part::gpu))), 300 + 10);
}

TEST_F(Gpus, AnApuIsNotCountedOnTopOfItsOwnPackage) {
    zone("intel-rapl:0", "package-0");
    amd(0, "03", "0x15bf", "15000000\n");
    root.put("sys/class/drm/card0/device/hwmon/hwmon7/in1_input", "700\n");
    discover();
    EXPECT_EQ(names(), Names{"package-0"});

    amd(1, "04", "0x74a0", "550000000\n");
    discover();
    EXPECT_EQ(names(), Names{"GPU-04"});
    EXPECT_EQ(pass(1s).meter, joules(550));
}

TEST_F(Gpus, ASleepingAmdGpuIsNotWoken) {
    amd(0, "03", "0x73bf", "15000000\n");
    root.put("sys/class/drm/card0/device/power/runtime_status", "suspended\n");
    discover();
    EXPECT_TRUE(contains(read(0).error().message, "asleep"));
    EXPECT_TRUE(info(0).unproven);
}

}  // namespace
}  // namespace sjoule::test
