#include "saving/controls/controlled_node.hpp"

namespace sjoule::test {
namespace {

class CpuControls : public ControlledNode {
protected:
    void on_first_socket(const std::string& file, const std::string& text) const {
        for (const int cpu : {0, 2}) root.put(policy(cpu, file), text + "\n");
    }

    // As on an EPYC 7742.
    void use_acpi_cpufreq(const std::string& boost, const std::string& highest_khz) const {
        on_first_socket("scaling_driver", "acpi-cpufreq");
        on_first_socket("scaling_available_frequencies", "2250000 2000000 1500000 ");
        on_first_socket("scaling_max_freq", "2250000");
        on_first_socket("bios_limit", "2250000");
        on_first_socket("cpuinfo_max_freq", highest_khz);
        root.put("sys/devices/system/cpu/cpufreq/boost", boost + "\n");
    }
};

TEST_F(CpuControls, LowersEveryPolicyOfOneSocket) {
    root.put(policy(3), "3000000\n");
    const auto before = all_values();
    EXPECT_EQ(controls.describe(ControlKind::cpu_clock, first, 0.95).value(), "socket 0 from 3500 MHz to 3400 MHz");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, second, 0.95)), "");
    auto expected = before;
    expected[policy(1)] = "3400000";
    expected[policy(3)] = "2900000";
    EXPECT_EQ(all_values(), expected);
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(all_values(), before);
}

TEST_F(CpuControls, StaysAtOrAboveTheSitesMinimum) {
    on_first_socket("scaling_min_freq", "2800000");
    EXPECT_DOUBLE_EQ(controls.range(ControlKind::cpu_clock, both).value().lowest_level, 0.8);
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.5)), "");
    EXPECT_EQ(value(policy(0)), "2800000");
    root.put(policy(1, "scaling_min_freq"), "3500000\n");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::cpu_clock, second), "nothing lower"));
}

TEST_F(CpuControls, PassesOverOfflineCpus) {
    root.put("sys/devices/system/cpu/online", "0-1,3\n");
    root.put(policy(2, "affected_cpus"), "\n");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.9)), "");
    EXPECT_EQ(value(policy(0)), "3200000");
    EXPECT_EQ(value(policy(2)), "3500000");
}

TEST_F(CpuControls, RefusesClocksWithNoBound) {
    const auto first_range = [&] { return controls.range(ControlKind::cpu_clock, first); };
    root.put(policy(2, "scaling_driver"), "pcc-cpufreq\n");
    EXPECT_TRUE(fails_with(first_range(), "'pcc-cpufreq'"));
    root.put(policy(2, "affected_cpus"), "\n");
    EXPECT_TRUE(fails_with(first_range(), "CPU 2 has no cpufreq policy"));
    root.put(policy(2, "affected_cpus"), "2 3\n");
    EXPECT_TRUE(fails_with(first_range(), "another socket"));
    root.put("sys/devices/cpu_atom/cpus", "2\n");
    EXPECT_TRUE(fails_with(first_range(), "two kinds of core"));
    EXPECT_TRUE(fails_with(controls.range(ControlKind::cpu_clock, {{}, {2}}), "no online CPU of socket 2"));
    EXPECT_TRUE(fails_with(controls.range(ControlKind::cpu_clock, {}), "no whole socket"));
}

TEST_F(CpuControls, RoundsUpToAStepOfAcpiCpufreq) {
    use_acpi_cpufreq("0", "2250000");
    EXPECT_EQ(controls.rounded_level(ControlKind::cpu_clock, first, 0.95).value(), 1);
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.95)), "");
    EXPECT_EQ(value(policy(0)), "2250000");
    EXPECT_FALSE(has_journal(7));
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.8)), "");
    EXPECT_EQ(value(policy(0)), "2000000");
}

TEST_F(CpuControls, CountsTheBoostThatAcpiCpufreqWouldLose) {
    use_acpi_cpufreq("1", "3400000");
    EXPECT_EQ(controls.describe(ControlKind::cpu_clock, first, 0.8).value(), "socket 0 at its full 3400 MHz");
    EXPECT_DOUBLE_EQ(controls.rounded_level(ControlKind::cpu_clock, first, 0.5).value(), 2000.0 / 3400);
    use_acpi_cpufreq("1", "2250000");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::cpu_clock, first), "how high this CPU boosts"));
}

TEST_F(CpuControls, DoesNotTakeTheFirmwaresLimitForTheSites) {
    use_acpi_cpufreq("0", "2250000");
    on_first_socket("bios_limit", "2000000");
    on_first_socket("scaling_max_freq", "2000000");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::cpu_clock, first), "firmware"));
}

TEST_F(CpuControls, DoesNotTakeTheLimitOfAHotCpuForAnybodysSetting) {
    const auto be_hot = [&](bool is_hot) {
        root.put("sys/class/thermal/cooling_device3/type", "Processor\n");
        root.put("sys/class/thermal/cooling_device3/cur_state", is_hot ? "1\n" : "0\n");
        on_first_socket("scaling_max_freq", is_hot ? "2800000" : "3500000");
    };
    root.put("sys/class/thermal/cooling_device0/type", "Fan\n");
    root.put("sys/class/thermal/cooling_device0/cur_state", "1\n");
    be_hot(true);
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::cpu_clock, first, 0.9), "hot CPU"));
    EXPECT_FALSE(has_journal(7));

    be_hot(false);
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.9)), "");
    be_hot(true);
    EXPECT_TRUE(fails_with(controls.restore(7), "hot CPU"));
    EXPECT_EQ(value(policy(0)), "3500000");
    EXPECT_TRUE(has_journal(7));
    be_hot(false);
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_FALSE(has_journal(7));
}

TEST_F(CpuControls, AllowsForTheRoundingOfAmdPstate) {
    on_first_socket("scaling_driver", "amd-pstate-epp");
    on_first_socket("amd_pstate_highest_perf", "166");
    for (int percent = 98; percent >= 50; --percent) {
        ASSERT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, percent / 100.0)), "");
        const std::int64_t kernels_perf = std::stoll(value(policy(0))) * 166 / 3'500'000;
        EXPECT_GE(kernels_perf * 100, percent * 166);
        EXPECT_LE(kernels_perf * 100, (percent + 2) * 166);
    }
}

TEST_F(CpuControls, FindsAPackagesLimitByItsName) {
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::package_power_limit, first, 0.9)), "");
    EXPECT_EQ(value(zone(1)), "185000000");
    EXPECT_EQ(value(zone(0)), "205000000");
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(zone(1)), "205000000");
}

TEST_F(CpuControls, LimitsEveryDieOfAPackage) {
    rapl_zone(0, "package-2-die-0");
    rapl_zone(2, "package-2-die-1");
    rapl_zone(3, "package-20");
    rapl_zone(4, "psys");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::package_power_limit, second, 0.8)), "");
    for (const int index : {0, 2}) EXPECT_EQ(value(zone(index)), "164000000");
    for (const int index : {1, 3, 4}) EXPECT_EQ(value(zone(index)), "205000000");
}

TEST_F(CpuControls, StartsFromTheRatedPowerWhenThereIsNoRealLimit) {
    root.put(zone(1), "4095875000\n");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::package_power_limit, first, 0.8)), "");
    EXPECT_EQ(value(zone(1)), "164000000");
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(zone(1)), "4095875000");
}

TEST_F(CpuControls, RefusesAPackageLimitThatIsOffOrMissing) {
    const auto first_range = [&] { return controls.range(ControlKind::package_power_limit, first); };
    root.put(zone(1, "enabled"), "0\n");
    EXPECT_TRUE(fails_with(first_range(), "disabled or locked"));
    root.put(zone(1, "constraint_0_name"), "");
    EXPECT_TRUE(fails_with(first_range(), "no power limit"));
    root.put(zone(1, "name"), "psys\n");
    EXPECT_TRUE(fails_with(first_range(), "no zone package-0"));
}

}  // namespace
}  // namespace sjoule::test
