#include "measure/sensors/fake_node.hpp"

namespace sjoule::test {
namespace {

class NodeMeters : public FakeNode {
protected:
    void cray(const std::string& file, const std::string& text) {
        root.put("sys/cray/pm_counters/" + file, text + "\n");
    }

    void acpi(int number, std::int64_t microwatts, const std::string& label = "",
              const std::string& within = "/device") {
        const std::string folder = fmt::format("sys/class/hwmon/hwmon{}{}", number, within);
        root.put(folder + "/name", "power_meter\n");
        root.put(folder + "/power1_oem_info", label + "\n");
        root.put(folder + "/power1_average", fmt::format("{}\n", microwatts));
    }

    void grace_rails() {
        here.topology = {{72}, 1};
        acpi(1, 500'000'000, "Module Power Socket 0");
        acpi(2, 120'000'000, "Grace Power Socket 0");
        acpi(3, 90'000'000, "CPU Power Socket 0");
        acpi(4, 1'000'000, "SysIO Power Socket 0");
    }

    void gh200(int module_joules) {
        here.topology = {{72}, 1};
        gpu(0, 0, fmt::format("energy_mj {}000\npower_mw 350000\n", module_joules), "NVIDIA GH200 120GB");
    }
};

TEST_F(NodeMeters, CrayGivesTheNodeAndItsPartsWithOrWithoutTimes) {
    cray("energy", "12044825101 J 1734094386309238 us");
    cray("cpu_energy", "1000 J");
    cray("memory_energy", "500 J 1734094386473018 us");
    cray("accel0_energy", "7 J");
    cray("capped_energy", "12752953 J 7810213855886 us");
    discover();
    cray("energy", "12044825974 J 1734094387309238 us");
    cray("cpu_energy", "1083 J");
    cray("memory_energy", "577 J 1734094387473018 us");
    const NodeBalance books = pass(1s);
    EXPECT_EQ(books.meter, joules(873));
    EXPECT_EQ(joules_of(books, Part::cpu), 83);
    EXPECT_EQ(joules_of(books, Part::dram), 77);
}

TEST_F(NodeMeters, CrayAddsOnlyWhatRaplLacks) {
    zone("intel-rapl:0", "package-0");
    for (const char* file : {"energy", "cpu_energy", "memory_energy"}) cray(file, "5 J");
    discover();
    EXPECT_EQ(names(), (Names{"cray-node", "package-0", "cray-memory"}));
    EXPECT_EQ(info(1).parent, 0U);
}

TEST_F(NodeMeters, CrayDropsTheSpanInWhichItsControllerRestarted) {
    cray("energy", "100 J");
    cray("startup", "1732789744304569");
    discover();
    cray("energy", "900 J");
    cray("startup", "1732789999000000");
    EXPECT_EQ(pass(1s).covered, 0s);
    cray("energy", "1300 J");
    EXPECT_EQ(pass(1s).meter, joules(400));
    cray("energy", "garbled");
    EXPECT_TRUE(contains(read(0).error().message, "holds no joules"));
}

TEST_F(NodeMeters, AcpiIsInMicrowattsInEitherFolder) {
    for (const char* within : {"/device", ""}) {
        acpi(0, 160'000'000, "IBM", within);
        discover();
        EXPECT_EQ(joules_of(pass(2s), Part::rest), 320);
        acpi(0, 1, "IBM", within);
    }
}

TEST_F(NodeMeters, AcpisUnknownValueIsNotMegawatts) {
    acpi(0, 4'294'967'295'000);
    discover();
    EXPECT_TRUE(contains(read(0).error().message, "does not know the power"));
    EXPECT_FALSE(joules_of(pass(2s), Part::rest));
}

TEST_F(NodeMeters, TwoMetersOfTheNodeAreNeverAdded) {
    cray("energy", "100 J");
    acpi(0, 410'000'000);
    discover();
    cray("energy", "500 J");
    EXPECT_EQ(pass(1s).meter, joules(400));
    EXPECT_EQ(pass(10s).meter, joules(4100));
}

TEST_F(NodeMeters, GracesNestedRailsAreCountedOnce) {
    grace_rails();
    discover();
    EXPECT_EQ(names(), Names{"grace-0"});
    EXPECT_EQ(pass(1s).meter, joules(120));
}

TEST_F(NodeMeters, AGh200sCounterIsItsModuleAndNoCpuIsAddedToIt) {
    gh200(1000);
    discover();
    gh200(1500);
    const NodeBalance books = pass(1s);
    EXPECT_EQ(books.meter, joules(500));
    EXPECT_EQ(joules_of(books, Part::gpu), 350);
    EXPECT_EQ(joules_of(books, Part::cpu), 150);
    EXPECT_EQ(books.estimated, joules(0));
}

TEST_F(NodeMeters, AGh200WithEveryMeterAtOnceStillAddsUpToItsNode) {
    grace_rails();
    gh200(1000);
    for (const char* file : {"energy", "cpu_energy", "memory_energy"}) cray(file, "5 J");
    discover();
    gh200(1500);
    cray("energy", "655 J");
    const NodeBalance books = pass(1s);
    EXPECT_EQ(names(), (Names{"cray-node", "GPU-0", "module-0-NVML", "module-0-Grace", "grace-0"}));
    EXPECT_EQ(books.meter, joules(650));
    EXPECT_EQ(joules_of(books, Part::cpu), 150);
    EXPECT_EQ(joules_of(books, Part::rest), 150);
}

TEST_F(NodeMeters, AGh200CounterThatCoversOnlyItsGpuIsFoundOut) {
    gh200(0);
    discover();
    NodeBalance books;
    for (int seconds = 10; seconds <= 80; seconds += 10) {
        gh200(351 * seconds);
        books = pass(10s);
    }
    EXPECT_FALSE(joules_of(books, Part::cpu));
    EXPECT_EQ(books.covered, 0s);
}

TEST_F(NodeMeters, AnAcpiMeanOverMinutesIsNotUsedAndDoctorIsToldWhy) {
    acpi(0, 160'000'000);
    root.put("sys/class/hwmon/hwmon0/device/power1_average_interval", "300000\n");
    discover();
    EXPECT_EQ(names(), Names{"cpu-model"});
    EXPECT_TRUE(contains(std::ranges::find(found().absent, "ACPI", &Absence::source)->reason, "the last 300 s"));
    root.put("sys/class/hwmon/hwmon0/device/power1_average_interval", "1000\n");
    discover();
    EXPECT_EQ(joules_of(pass(2s), Part::rest), 320);
}

TEST_F(NodeMeters, VerasLabelsGiveTheSocketsTotalOrElseItsInputRails) {
    here.topology = {{88}, 1};
    acpi(1, 70'000'000, "CPU Rail Power in uW socket 0");
    acpi(2, 6'000'000, "SOC Rail Input Power in uW socket 0");
    acpi(4, 55'000'000, "CPU Rail Output Power in uW socket 0");
    acpi(5, 1'000'000, "Total CPU Energy In uJ socket 0");
    discover();
    EXPECT_EQ(pass(1s).meter, joules(76));
    acpi(0, 150'000'000, "Total Power in uW socket 0");
    discover();
    EXPECT_EQ(pass(1s).meter, joules(150));
}

}  // namespace
}  // namespace sjoule::test
