#include "settings/policy_settings.hpp"

#include "core/system/file.hpp"
#include "settings/settings.hpp"
#include "support/examples.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

const std::string rule = "[[policy.rule]]\nname = 'a'\n";

std::string error_in(const std::string& text) {
    const auto policy = parse_policy({{"p.toml", text}});
    return policy ? "accepted" : policy.error().message;
}

TEST(PolicyFile, BerzeliussReadsAlikeHoweverItWasSaved) {
    const std::string text = read_file(source_path("packaging/policy-berzelius.toml")).value();
    const Policy policy = parse_policy({{"", text}}).value();
    EXPECT_EQ(policy.rules.at(0).terms(), "noop gpu_watts_below 100 false 1800 1800");
    EXPECT_EQ(policy.rules.at(1).criterion, Criterion::no_gpu);
    std::string windows = "\xef\xbb\xbf";
    for (const char letter : text) windows += letter == '\n' ? "\r\n" : std::string{letter};
    EXPECT_EQ(parse_policy({{"", windows}}).value(), policy);
}

TEST(PolicyFile, ALaterFileSetsTheModeOfEarlierRulesAndReplacesThemByName) {
    const Policy policy =
        parse_policy({{"1", rule + "no_gpu = true\n[[policy.rule]]\nname = 'b'\ncpu_use_below = 0.1\n"},
                      {"2", "policy.mode = 'enforce'\n" + rule +
                                "mode = 'noop'\nwarmup = '0s'\nstarts = 2027-01-15T12:00:00Z\n"
                                "gpu_watts_below = { A100 = 100, default = 80 }\n"}})
            .value();
    ASSERT_EQ(policy.rules.size(), 2U);
    EXPECT_EQ(policy.rules[0].mode, PolicyMode::enforce);
    EXPECT_EQ(policy.rules[1].terms(), "noop gpu_watts_below 80 false 1800 1800 A100=100");
    EXPECT_EQ(policy.rules[1].warmup, 0s);
    EXPECT_EQ(policy.rules[1].starts, noon);
}

TEST(PolicyFile, EachSlipIsNamedWithItsLine) {
    for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
             {rule, "p.toml:1: policy.rule: a needs exactly one of"},
             {rule + "no_gpu = true\ncpu_use_below = 0.1", "exactly one"},
             {rule + "gpu_utilization_below = 10", "p.toml:3: policy.rule.gpu_utilization_below: expected a share"},
             {rule + "gpu_watts_below = { A100 = '100' }", "gpu_watts_below.A100: expected watts"},
             {rule + "no_gpu = true\ngrace = '30'", "with its unit"},
             {rule + "no_gpu = true\ngrace = '0s'", "grace: expected"},
             {rule + "no_gpu = true\npartition = ['gpu']", "Did you mean policy.rule.partitions?"},
             {rule + "no_gpu = true\n[[policy.rule]]\nname = 'a'\nno_gpu = true", "another rule is called a"},
             {"[policy.rule]\nname = 'a'", "two brackets"},
             {"[policy.exempt]\nusers = 'ada'", "a list of names"},
             {"policy.mode = 'on'", "\"enforce\""},
             {"mail.warning.body = 'No jobs here'", "{details}"},
             {"mail.warning.subject = '{name}'", "placeholders"},
             {R"(mail.from = "a@b\nBcc: c@d")", "a bare address"}}) {
        EXPECT_TRUE(contains(error_in(text), words));
    }
}

TEST(PolicyFile, ASlipInItStopsNoOtherProgramAndItMustBeAbleToAct) {
    Settings settings;
    EXPECT_TRUE(apply_settings(settings, "policy.mode = 'on'", "p.toml"));
    const Scratch folder;
    const Variable config{"SJOULE_CONFIG", folder / "s.toml"};
    const std::string enforced = rule + "no_gpu = true\nmode = 'enforce'\n";
    folder.put("s.toml", enforced);
    EXPECT_TRUE(contains(load_policy("test").error().message, "mail.domain"));
    folder.put("s.toml.d/mail.toml", "mail.domain = 'example.invalid'");
    EXPECT_TRUE(contains(load_policy("").error().message, "slurm.cluster"));
    EXPECT_TRUE(load_policy("test"));
    folder.put("s.toml", enforced + "[polciy.exempt]\nusers = ['ada']");
    EXPECT_FALSE(load_policy("test"));
}

TEST(PolicyFile, TheHubsOwnIsNeverPassedOverInSilence) {
    const Scratch folder;
    const Variable config{"SJOULE_CONFIG", folder / "s.toml"};
    folder.put("s.toml", rule + "no_gpu = true");
    ASSERT_EQ(symlink("elsewhere.toml", (folder / "policy.toml").c_str()), 0);
    EXPECT_TRUE(contains(load_policy("test").error().message, "policy.toml"));
    folder.put("elsewhere.toml", "policy.exempt.users = ['ada']");
    EXPECT_EQ(load_policy("test").value().exempt.users, Names{"ada"});
    folder.put("elsewhere.toml", "[slurm]\ncluster = 'test'");
    EXPECT_TRUE(contains(load_policy("test").error().message, "policy.toml:1: only [policy], [mail] and [budget]"));
}

}  // namespace
}  // namespace sjoule::test
