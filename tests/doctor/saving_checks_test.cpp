#include "doctor/checks.hpp"
#include "saving/controls/controlled_node.hpp"

namespace sjoule::test {
namespace {

class SavingChecks : public ControlledNode {
protected:
    SavingChecks() { give_agent("000000c001280004", ""); }

    void give_agent(const std::string& capabilities, const std::string& mounts) const {
        root.put("agent/status", "Name:\tsjouled\nCapEff:\t" + capabilities + "\n");
        root.put("agent/mountinfo", "20 1 8:1 / / rw,relatime - ext4 /dev/sda1 rw\n" + mounts);
    }

    [[nodiscard]] std::vector<std::string> findings() const {
        const Findings found = check_saving(node);
        std::vector<std::string> lines;
        lines.reserve(found.size());
        for (const Finding& finding : found) {
            lines.push_back(
                fmt::format("{}: {}", verdict_names.at(static_cast<std::size_t>(finding.verdict)), finding.detail));
        }
        return lines;
    }

    using Lines = std::vector<std::string>;
    SavingNode node{
        {root.path(), build_path("simulated/libnvidia-ml.so.1"), root / "run"}, both, {}, true, root / "agent"};
};

TEST_F(SavingChecks, ReportAJournalUnlessAnAgentIsRunningItsJob) {
    EXPECT_EQ(findings(), Lines{});
    ASSERT_EQ(failure_of(controls.set(7, ControlKind::cpu_clock, first, 0.9)), "");
    const Lines left_over{"problem: job 7 has left a journal, so socket 0 may still be slowed"};
    EXPECT_EQ(findings(), left_over);
    root.put("run/marks/7", "");
    EXPECT_EQ(findings(), Lines{});
    node.agent_proc.clear();
    EXPECT_EQ(findings(), left_over);
}

TEST_F(SavingChecks, ListTheControlsOfTheNode) {
    root.put(zone(0, "constraint_0_name"), "");
    node.controls = {ControlKind::gpu_power_limit, ControlKind::package_power_limit};
    EXPECT_EQ(findings(),
              (Lines{"ok: gpu-power-limit can go down to 25%",
                     "note: no package-power-limit here: RAPL has no power limit for socket 1, as on AMD's CPUs"}));
}

TEST_F(SavingChecks, FindEachRightThatTheAgentLacks) {
    const std::string read_only = "30 20 0:22 / " + root / "sys" + " ro,nosuid - sysfs sysfs rw\n";
    node.controls = {ControlKind::gpu_clock, ControlKind::cpu_clock};
    give_agent("000000c001080004", read_only);
    EXPECT_EQ(findings(),
              (Lines{"problem: sjouled cannot set gpu-clock, because it lacks CAP_SYS_ADMIN",
                     "problem: sjouled cannot set cpu-clock, because " + root / policy(0) + " is read-only for it"}));

    const Lines usable{"ok: gpu-clock can go down to 15%", "ok: cpu-clock can go down to 23%"};
    node.must_write = false;
    EXPECT_EQ(findings(), (decltype(usable){"note: save.dry_run is on, so no job is slowed", usable[0], usable[1]}));
    node.must_write = true;
    give_agent("000000c001280004",
               read_only + "31 30 0:22 / " + root / "sys/devices/system/cpu/cpufreq" + " rw - sysfs sysfs rw\n");
    EXPECT_EQ(findings(), usable);
}

}  // namespace
}  // namespace sjoule::test
