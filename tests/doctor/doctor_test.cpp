#include <fmt/core.h>
#include <slurm/slurm_version.h>

#include "doctor/checks.hpp"
#include "measure/node/package.hpp"
#include "output/text/findings.hpp"
#include "support/examples.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

std::string problems_in(const Findings& findings) {
    std::string text;
    for (const Finding& finding : findings) {
        if (finding.verdict != Verdict::problem) continue;
        EXPECT_NE(finding.remedy, "");
        text += finding.detail + " -> " + finding.remedy + "\n";
    }
    return text;
}

const std::string good_config =
    "Configuration data as of 2026-01-31\nPrologFlags             = Alloc,Contain\nProctrackType = proctrack/cgroup\n"
    "TaskPlugin = task/affinity,task/cgroup\nJobAcctGatherType = jobacct_gather/linux\nUnkillableStepTimeout = 60 sec\n"
    "SlurmUser = slurm(64030)\nPrivateData = none\n";

TEST(Doctor, JudgesSlurmsSettingsByTheCgroupVersion) {
    EXPECT_EQ(problems_in(check_slurm_settings(SlurmConfig{good_config}, true)), "");
    EXPECT_TRUE(contains(problems_in(check_slurm_settings(SlurmConfig{good_config}, false)), "Set JobAcctGatherType="));
    const SlurmConfig risky{"PrologFlags = (null)\nUnkillableStepTimeout = 5 sec\n" + good_config};
    EXPECT_TRUE(contains(problems_in(check_slurm_settings(risky, true)), "Set PrologFlags=Contain"));
    EXPECT_TRUE(contains(problems_in(check_slurm_settings(risky, true)), "UnkillableStepTimeout=5 could drain"));
}

TEST(Doctor, AsksForRightsOnlyWherePrivateDataNeedsThem) {
    const SlurmConfig open{good_config};
    const SlurmConfig closed{"PrivateData = usage,jobs\n" + good_config};
    EXPECT_EQ(check_hub_rights(open, open, {"sjoule", ""}).verdict, Verdict::ok);
    EXPECT_EQ(check_hub_rights(closed, open, {"slurm", ""}).verdict, Verdict::ok);
    EXPECT_EQ(check_hub_rights(closed, open, {"sjoule", "Operator"}).verdict, Verdict::ok);
    EXPECT_EQ(check_hub_rights(closed, open, {"sjoule", {}}).verdict, Verdict::note);
    EXPECT_TRUE(contains(check_hub_rights(closed, open, {"sjoule", ""}).remedy, "add user sjoule"));
    EXPECT_TRUE(contains(check_hub_rights(open, closed, {"sjoule", "None"}).remedy, "modify user sjoule"));
}

TEST(Doctor, AsksThatTheLoginOfSjouleMailBeAnAdminOfTheHub) {
    const SlurmConfig with_mail{good_config + "MailProg = /usr/bin/sjoule-mail\n"};
    EXPECT_TRUE(contains(problems_in(check_mail_rights(with_mail, {"carol"}, true)), "Add \"slurm\" to hub.admins"));
    EXPECT_EQ(check_mail_rights(with_mail, {"carol"}, false).at(0).verdict, Verdict::note);
    EXPECT_EQ(check_mail_rights(with_mail, {"carol", "slurm"}, true).at(0).verdict, Verdict::ok);
    const SlurmConfig as_root{"SlurmUser = root(0)\nMailProg = /usr/bin/sjoule-mail\n"};
    EXPECT_EQ(check_mail_rights(as_root, {}, true).at(0).verdict, Verdict::ok);
    EXPECT_TRUE(check_mail_rights(SlurmConfig{good_config + "MailProg = /bin/mail\n"}, {}, true).empty());
}

std::string this_slurm() {
    return fmt::format("{}.{:02}.1", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
                       SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER));
}

class PluginCheck : public testing::Test {
protected:
    std::string problems(const std::string& plugstack, const std::string& slurm_version = this_slurm()) {
        folder.put("plugstack.conf", plugstack);
        return problems_in(
            check_plugin({folder / "plugstack.conf", "/nowhere:" + build_path("lib"), slurm_version, "/run/sjoule"}));
    }

    Scratch folder;
    const std::string line = "optional spank_sjoule.so program=/bin/sh\n";
};

TEST_F(PluginCheck, FollowsIncludesAndPluginDirInAFileAsPeopleSaveIt) {
    folder.put("conf.d/sjoule.conf",
               "\xef\xbb\xbf"
               "optional\tspank_sjoule.so \\\r\n  program=/bin/sh # ours\r\n");
    EXPECT_EQ(problems("required other.so\ninclude conf.d/*.conf\ninclude none/*.conf"), "");
}

TEST_F(PluginCheck, NamesEachMistake) {
    EXPECT_TRUE(contains(problems("# " + line), "does not list it"));
    EXPECT_TRUE(contains(problems("include plugstack.conf\n"), "does not list it"));
    EXPECT_TRUE(contains(problems(line + line), "more than once"));
    EXPECT_TRUE(contains(problems(line, "99.05.1"), "and this is 99.05.1"));
    EXPECT_TRUE(contains(problems("required spank_sjoule.so program=/bin/sh"), "no job would start"));
    EXPECT_TRUE(contains(problems("spank_sjoule.so program=/bin/sh"), "for want of a keyword"));
    EXPECT_TRUE(contains(problems("optional spank_sjoule.so program=/bin/sh config=/gone"), "users cannot read /gone"));
    EXPECT_TRUE(contains(problems("optional lib/spank_sjoule.so program=/bin/sh"), "Give its whole path"));
    EXPECT_TRUE(contains(problems("optional /gone/spank_sjoule.so program=/bin/sh"), "cannot be loaded"));
    EXPECT_TRUE(contains(problems("optional spank_sjoule.so program=/gone"), "/gone, which cannot be run"));
    EXPECT_TRUE(contains(problems("optional spank_sjoule.so program=/bin/sh reprot=text"), "reprot"));
    EXPECT_TRUE(contains(problems("optional spank_sjoule.so program=/bin/sh run_dir=/x"), "Add run_dir=/run/sjoule"));
}

TEST(Doctor, AMeterThatFailsIsAProblemUnlessItMayNotExist) {
    const MonoTime now;
    const auto broken = std::make_shared<Package>(now);
    const auto unproven = std::make_shared<Package>(now);
    broken->broken = unproven->broken = unproven->edit_info().unproven = true;
    Discovery found = two_cores({broken, unproven}).found;
    found.absent = {{"Cray", "no folder", ""}, {"NVML", "\x1b[31m", "Load the driver."}};
    const Findings findings = check_meters(found, true);
    std::vector<Verdict> verdicts;
    for (const Finding& finding : findings) verdicts.push_back(finding.verdict);
    EXPECT_EQ(verdicts, (std::vector{Verdict::problem, Verdict::note, Verdict::note, Verdict::problem}));
    const std::string text = render_findings(findings, {});
    EXPECT_TRUE(text.ends_with("Load the driver.\n\n2 problems.\n")) << text;
    EXPECT_EQ(text.find('\x1b'), std::string::npos);
}

TEST(Doctor, JudgesCgroupConfByWhatSlurmConfNeedsOfIt) {
    const SlurmConfig usual{good_config};
    const SlurmConfig in_job{"PrologFlags = Alloc,Contain,RunInJob\n"};
    EXPECT_EQ(problems_in(check_cgroup_conf("", usual, true)), "");
    EXPECT_EQ(check_cgroup_conf("", usual, true).at(1).verdict, Verdict::note);
    EXPECT_TRUE(
        contains(problems_in(check_cgroup_conf("CgroupPlugin=disabled", usual, false)), "CgroupPlugin=autodetect"));
    EXPECT_TRUE(contains(problems_in(check_cgroup_conf("", in_job, true)), "Set ConstrainDevices=yes"));
    EXPECT_EQ(problems_in(check_cgroup_conf("", in_job, false)), "");
    EXPECT_EQ(problems_in(check_cgroup_conf("ConstrainDevices=yes", in_job, true)), "");
}

TEST(Doctor, ReadsEachOfSlurmsWordsForYes) {
    const auto verdict = [](const std::string& word) {
        return check_cgroup_conf("ConstrainRAMSpace=" + word, SlurmConfig{""}, false).at(0).verdict;
    };
    for (const char* word : {"Yes", "true", "up", "1"}) EXPECT_EQ(verdict(word), Verdict::ok) << word;
    EXPECT_EQ(verdict("no"), Verdict::note);
}

TEST(Doctor, NamesTheNodesThatAreUpAndHaveNoAgent) {
    const std::string states = "n1 idle\nn2 mix\nn2 mix\nn3 drng\nn7 drain\nn4 idle~\nn5 down\nn6 alloc*\n";
    EXPECT_TRUE(contains(check_agents(states, {"n1"}).detail, "for n[2-3],"));
    EXPECT_EQ(check_agents(states, {"n1", "n2", "n3"}).verdict, Verdict::ok);
    EXPECT_TRUE(contains(check_agents("n1 maint idle+maintenance+powered_down\nn2 maint idle+maintenance\n", {}).detail,
                         "for n2,"));
}

TEST(Doctor, SaysWhenSlurmIsOlderOrNewerThanItKnows) {
    for (const char* version : {"22.05.8", "24.11.5", "26.05.3"})
        EXPECT_EQ(check_slurm_release(version).verdict, Verdict::ok);
    for (const char* version : {"21.08.8", "26.11.0"})
        EXPECT_EQ(check_slurm_release(version).verdict, Verdict::problem);
}

}  // namespace
}  // namespace sjoule::test
