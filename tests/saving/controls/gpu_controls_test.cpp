#include <filesystem>

#include "saving/controls/controlled_node.hpp"

namespace sjoule::test {
namespace {

using GpuControls = ControlledNode;

TEST_F(GpuControls, LowersAClockFromItsBoostAndResetsIt) {
    EXPECT_EQ(controls.describe(ControlKind::gpu_clock, first, 0.95).value(), "GPU-0 from 1410 MHz to 1350 MHz");
    EXPECT_DOUBLE_EQ(controls.range(ControlKind::gpu_clock, first).value().lowest_level, 210.0 / 1410);
    EXPECT_FALSE(exists(root / "run"));

    EXPECT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, 0.95)), "");
    EXPECT_EQ(value(gpu_clock(0)), "1350");
    EXPECT_EQ(value(gpu_clock(1)), "default");
    EXPECT_EQ(controls.describe(ControlKind::gpu_clock, first, 0.9).value(), "GPU-0 from 1410 MHz to 1275 MHz");

    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(gpu_clock(0)), "default");
}

TEST_F(GpuControls, StartsFromTheSitesClockAndRestoresIt) {
    root.put(gpu_clock(0), "1200\n");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, 0.95)), "");
    EXPECT_EQ(value(gpu_clock(0)), "1140");
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(gpu_clock(0)), "1200");
}

TEST_F(GpuControls, KeepsEveryClockBetweenItsLevelAndTheHighest) {
    for (int percent = 99; percent >= 10; --percent) {
        ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, percent / 100.0)), "");
        const std::string text = value(gpu_clock(0));
        const int mhz = text == "default" ? 1410 : std::stoi(text);
        EXPECT_GE(mhz * 100, percent * 1410);
        EXPECT_LE(mhz, std::max(210, percent * 1410 / 100 + 30));
        EXPECT_NE(mhz, 1095) << "It would read as the default.";
    }
}

TEST_F(GpuControls, LeavesAClockThatIsPinnedAtTheDefault) {
    root.put(gpu_clock(0), "1095\n");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_clock, first, 0.9), "could not restore"));
    EXPECT_EQ(value(gpu_clock(0)), "1095");
}

TEST_F(GpuControls, HasOnlyThePowerLimitWithoutApplicationClocks) {
    root.put("gpus/1", "uuid GPU-1\nminor 1\nmin_limit_mw 150000\nmax_limit_mw 400000\n");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::gpu_clock, both), "clocks of GPU-1: not supported"));
    EXPECT_DOUBLE_EQ(controls.range(ControlKind::gpu_power_limit, both).value().lowest_level, 150.0 / 400);
}

TEST_F(GpuControls, LowersTheSitesPowerLimitWithinTheRange) {
    root.put(gpu_limit(0), "300000\n");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::gpu_power_limit, both, 0.801)), "");
    EXPECT_EQ(value(gpu_limit(0)), "241000");
    EXPECT_EQ(value(gpu_limit(1)), "321000");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::gpu_power_limit, both, 0.01)), "");
    EXPECT_EQ(value(gpu_limit(0)), "100000");
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(gpu_limit(0)), "300000");
    EXPECT_EQ(value(gpu_limit(1)), "400000");
}

TEST_F(GpuControls, NoticesADriverThatIgnoresTheCall) {
    nvidia(0, "ignores_writes 1\n");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_clock, first, 0.95), "its driver reports 1095 MHz"));
}

TEST_F(GpuControls, NamesTheDropInWhenItLacksTheRight) {
    nvidia(0, "write_status 4\n");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_clock, first, 0.95), "saving.conf"));
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_FALSE(has_journal(7));
}

TEST_F(GpuControls, HoldsNoGpuOpenBetweenCalls) {
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, 0.95)), "");
    for (const std::string& fd : list_folder("/proc/self/fd")) {
        std::error_code closed;
        EXPECT_NE(std::filesystem::read_symlink("/proc/self/fd/" + fd, closed).string(), root / "gpus");
    }
}

TEST_F(GpuControls, CapsAnAmdGpuInWholeWatts) {
    EXPECT_DOUBLE_EQ(controls.range(ControlKind::gpu_power_limit, amd).value().lowest_level, 0.4);
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::gpu_power_limit, amd, 0.85)), "");
    EXPECT_EQ(value(amd_cap), "638000000");
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(amd_cap), "750000000");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::gpu_clock, amd), "only its power limit"));
}

TEST_F(GpuControls, NeedsBothDiesOfACard) {
    amd_die(2, "0x7408");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_power_limit, {{amd_gpu(1, 0.5)}, {}}, 0.8), "only a part"));
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::gpu_power_limit, {{amd_gpu(2, 0.5), amd_gpu(1, 0.5)}, {}}, 0.8)),
              "");
    EXPECT_EQ(value(amd_cap), "600000000");
    EXPECT_EQ(value("sys/class/drm/card2/device/hwmon/hwmon4/power1_cap"), "750000000");
}

TEST_F(GpuControls, RefusesAnAmdCapThatIsSharedOrCannotBeRestored) {
    root.put(amd_cap, "800000000\n");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::gpu_power_limit, amd), "could not be restored"));
    amd_die(1, "0x74a0");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::gpu_power_limit, amd), "CPU cores"));
    root.put("sys/class/drm/card1/device/uevent", "PCI_SLOT_NAME=0000:03:00.0\n");
    EXPECT_TRUE(fails_with(controls.range(ControlKind::gpu_power_limit, amd), "no longer at"));
}

}  // namespace
}  // namespace sjoule::test
