#include "saving/controls/journal.hpp"

#include <cmath>
#include <future>

#include "saving/controls/controlled_node.hpp"

namespace sjoule::test {
namespace {

using SavingJournal = ControlledNode;

TEST_F(SavingJournal, StaysAtFullSpeedUntilTheJobEnds) {
    const auto before = all_values();
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.9)), "");
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, 0.95)), "");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 1)), "");
    EXPECT_EQ(value(policy(0)), "3500000");
    EXPECT_EQ(value(gpu_clock(0)), "1350");
    EXPECT_TRUE(has_journal(7));
    for (int repeat = 0; repeat < 2; ++repeat) EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(all_values(), before);
    EXPECT_FALSE(has_journal(7));
}

TEST_F(SavingJournal, RefusesLevelsThatWouldNotLower) {
    for (const double level : {0.0, -1.0, 1.01, std::nan("")}) {
        EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_clock, first, level), "a level must be"));
    }
}

TEST_F(SavingJournal, ChangesNothingUnlessItCanBeWritten) {
    root.put("run/saving", "This is not a folder.");
    const auto before = all_values();
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_clock, both, 0.9), "run/saving"));
    EXPECT_EQ(all_values(), before);
}

TEST_F(SavingJournal, SetsEveryDeviceOrNone) {
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, both, 0.95)), "");
    nvidia(1, "write_status 15\n");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_clock, both, 0.8), "GPU-1: the GPU has fallen off"));
    EXPECT_EQ(value(gpu_clock(0)), "1350");
    EXPECT_EQ(value(gpu_clock(1)), "1350");
}

TEST_F(SavingJournal, LeavesAValueThatAnAdminHasSet) {
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_power_limit, both, 0.9)), "");
    root.put(gpu_limit(0), "250000\n");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_power_limit, both, 0.8), "GPU-0 from 360 W to 250 W"));
    EXPECT_EQ(value(gpu_limit(1)), "360000");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_power_limit, both, 1), "somebody else"));
    EXPECT_EQ(value(gpu_limit(1)), "400000");
    EXPECT_EQ(failure_of(controls.restore_all()), "");
    EXPECT_EQ(value(gpu_limit(0)), "250000");
    EXPECT_FALSE(has_journal(7));
}

TEST_F(SavingJournal, DoesNotLowerAgainWhatAnAdminHasReset) {
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, 0.9)), "");
    root.put(gpu_clock(0), "default\n");
    EXPECT_TRUE(fails_with(controls.set(7, ControlKind::gpu_clock, first, 0.8), "somebody else"));
    EXPECT_EQ(value(gpu_clock(0)), "default");
}

TEST_F(SavingJournal, RestoresOurValueAfterSlurmHasPutItBack) {
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.9)), "");
    const std::string saved_by_slurm = value(policy(0));
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.8)), "");
    root.put(policy(0), "1200000\n");
    // The agent is restarted during that step.
    EXPECT_EQ(failure_of(controls.restore_all()), "");
    EXPECT_EQ(value(policy(0)), "1200000");
    EXPECT_EQ(value(policy(2)), "3500000");
    root.put(policy(0), saved_by_slurm + "\n");
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(policy(0)), "3500000");
    EXPECT_FALSE(has_journal(7));
}

TEST_F(SavingJournal, RestoresAnEarlierJobFirstAndLeavesItsNeighbour) {
    ASSERT_EQ(failure_of(controls.set(5, ControlKind::gpu_power_limit, second, 0.5)), "");
    ASSERT_EQ(failure_of(controls.set(6, ControlKind::gpu_power_limit, first, 0.5)), "");
    ASSERT_EQ(failure_of(controls.set(6, ControlKind::gpu_clock, first, 0.5)), "");
    EXPECT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, 0.95)), "");
    EXPECT_EQ(value(gpu_clock(0)), "1350");
    EXPECT_EQ(value(gpu_limit(0)), "400000");
    EXPECT_FALSE(has_journal(6));
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(gpu_clock(0)), "default");
    EXPECT_EQ(value(gpu_limit(1)), "200000");
}

TEST_F(SavingJournal, IsKeptUntilEveryDeviceIsRestored) {
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, both, 0.95)), "");
    nvidia(0, "status 16\n");
    EXPECT_TRUE(fails_with(controls.restore(7), "cannot restore GPU-0"));
    EXPECT_EQ(value(gpu_clock(1)), "default");
    EXPECT_TRUE(has_journal(7));
    nvidia(0);
    EXPECT_EQ(failure_of(controls.restore_all()), "");
    EXPECT_EQ(value(gpu_clock(0)), "default");
}

TEST_F(SavingJournal, KnowsAValueThatTheDriverRoundedAsItDied) {
    root.put("run/saving/7", fmt::format("sjoule saving journal 1\nrapl-limit\tsocket 0\t{}\t205000000\t205000000\t"
                                         "185000000\t185000000\nend\n",
                                         root / zone(1)));
    root.put(zone(1), "184992000\n");
    EXPECT_EQ(failure_of(controls.restore(7)), "");
    EXPECT_EQ(value(zone(1)), "205000000");
}

TEST_F(SavingJournal, ReportsDamageAndRestoresTheOthers) {
    ASSERT_EQ(failure_of(controls.set(6, ControlKind::gpu_clock, first, 0.95)), "");
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, second, 0.95)), "");
    const std::string whole = read_file(root / "run/saving/6").value();
    for (std::size_t length = 0; length < whole.size(); ++length) {
        root.put("run/saving/6", whole.substr(0, length));
        EXPECT_TRUE(fails_with(controls.restore_all(), "run/saving/6 is damaged")) << length;
    }
    EXPECT_TRUE(has_journal(6));
    EXPECT_EQ(value(gpu_clock(1)), "default");
    EXPECT_TRUE(fails_with(controls.set(8, ControlKind::gpu_clock, first, 0.9), "is damaged"));
    EXPECT_EQ(value(gpu_clock(0)), "1350");
}

TEST_F(SavingJournal, NamesNoFileButThoseOfTheControls) {
    root.put("run/saving/7",
             fmt::format("sjoule saving journal 1\ncpufreq\tsocket 0\t{}\t3500000\t800000\t-\t800000\nend\n",
                         root / policy(0, "scaling_min_freq")));
    EXPECT_TRUE(fails_with(controls.restore(7), "is damaged"));
    EXPECT_EQ(value(policy(0, "scaling_min_freq")), "800000");
}

TEST_F(SavingJournal, GivesUpOnALockThatIsNeverReleased) {
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::gpu_clock, first, 0.95)), "");
    const auto held = lock_journals(root / "run");
    EXPECT_TRUE(fails_with(controls.restore(7), "has held"));
    EXPECT_EQ(value(gpu_clock(0)), "1350");
}

TEST_F(SavingJournal, IsRestoredByTwoAtOnce) {
    const auto before = all_values();
    for (int round = 0; round < 20; ++round) {
        ASSERT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, both, 0.9)), "");
        auto other = std::async(std::launch::async, [copy = controls]() mutable { return copy.restore_all(); });
        EXPECT_EQ(failure_of(controls.restore(7)), "");
        EXPECT_EQ(failure_of(other.get()), "");
        EXPECT_EQ(all_values(), before);
    }
}

}  // namespace
}  // namespace sjoule::test
