#include "jobs/advice/case.hpp"
#include "output/text/advice_text.hpp"
#include "settings/settings.hpp"

namespace sjoule::test {
namespace {

Case at_a_site(std::string_view toml) {
    Settings settings;
    const auto applied = apply_settings(settings, toml, "site.toml");
    EXPECT_TRUE(applied) << applied.error().message;
    Case job = Case{}.memory(100, 10);
    job.settings = settings.advice;
    return job;
}

std::string refusal(std::string_view toml) {
    Settings settings;
    const auto applied = apply_settings(settings, toml, "site.toml");
    return applied ? "accepted" : applied.error().message;
}

TEST(AdviceSettings, ASiteCanMoveAThresholdOrSwitchARuleOff) {
    EXPECT_EQ(at_a_site("").ids(), Ids{"memory-unused"});
    EXPECT_EQ(at_a_site("[advice.memory-unused]\nbelow = 0.1").ids(), Ids{});
    EXPECT_EQ(at_a_site("[advice.memory-unused]\nenabled = false").ids(), Ids{});
    EXPECT_EQ(at_a_site("[advice]\nmin_elapsed = \"3h\"").ids(), Ids{});
    EXPECT_EQ(at_a_site("[advice]\nwindow = \"30d\"").settings.window, 30 * 24h);
}

TEST(AdviceSettings, ASitesWordingTakesPlaceholdersAndItsLinkFollows) {
    EXPECT_EQ(at_a_site("[advice.memory-unused]\ntext = \"Hej {user} ({account})! {evidence} {remedy} {line} "
                        "Tack.\"\nlink = \"https://hpc.example/mem\"")
                  .said(),
              "memory-unused: Hej alice (chem)! The job needed at most 10 GiB and held 100 GiB. In the script, replace "
              "--mem with the line below. Do the same on any srun line that has such an option. Try:  #SBATCH "
              "--mem=12G  Tack.  https://hpc.example/mem");
}

TEST(AdviceSettings, AUsersTextIsNotExpandedAgain) {
    Case job = at_a_site("advice.memory-unused.text = \"{account}\"");
    job.job.account = "{line}{0}";
    EXPECT_EQ(job.said(), "memory-unused: {line}{0}");
}

TEST(AdviceSettings, MistakesAreRefusedWithWhatWouldDo) {
    EXPECT_EQ(refusal("advice.timeout.text = \"{evidense}\""),
              "site.toml:1: advice.timeout.text: expected text in quotes whose only placeholders are {evidence}, "
              "{cost}, {remedy}, {line}, {user}, {account}.");
    EXPECT_TRUE(contains(refusal("advice.timeout.text = \"{line\""), "placeholders"));
    EXPECT_TRUE(contains(refusal("advice.timeout.text = \"{line}}\""), "placeholders"));
    EXPECT_TRUE(contains(refusal("advice.cpu-low.below = 60"), "expected a number from 0 to 1"));
    EXPECT_TRUE(contains(refusal("advice.cpu-lo.below = 0.5"), "Did you mean advice.cpu-low.below?"));
    EXPECT_TRUE(contains(refusal("advice.timeout.link = \"https://a b\""), "expected an address"));
    EXPECT_EQ(refusal("advice.slurm-load.harmful = 5000\nadvice.many-steps.attention = 500"), "accepted");
}

std::string written(const std::vector<Advice>& advice) {
    TextPage page{{}};
    write_advice(page, advice);
    return page.text();
}

TEST(AdviceText, ThreePiecesAreShownAndTheRestCounted) {
    EXPECT_EQ(written({}), "");
    EXPECT_EQ(written({{"a", "One."}, {"b", "Two."}, {"c", "Three."}}), "One.\n\nTwo.\n\nThree.\n");
    EXPECT_TRUE(written({5, {"a", "One."}}).ends_with("One.\n\n--format json lists 2 more pieces of advice.\n"));
}

TEST(AdviceText, TheLineToPasteAndTheLinkStayWhole) {
    const std::string line = "Try:  #SBATCH --nodes=1 --mem=36G";
    const std::string fits(80 - 1 - line.size(), 'x');
    EXPECT_EQ(written({{"a", fits + " " + line}}), fits + " " + line + "\n");
    const std::string link = "https://hpc.example/" + std::string(90, 'a');
    EXPECT_EQ(written({{"a", fits + "x " + line + "  " + link}}), fits + "x\n" + line + "\n" + link + "\n");
}

TEST(AdviceText, AUsersTextCannotSteerTheTerminal) { EXPECT_EQ(written({{"a", "a\x1b[2J\nb"}}), "a\\x1b[2J\\x0ab\n"); }

TEST(HabitsText, UnknownsAreNullInTheTable) {
    const Table table = habits_table({{"many-short-jobs", "Pack.", "harmful", "", "", 4000, unknown_steps}});
    EXPECT_EQ(table.columns, (Ids{"id", "level", "user", "account", "jobs", "steps", "text"}));
    EXPECT_EQ(table.rows.at(0),
              (std::vector<Cell>{"many-short-jobs", "harmful", {}, {}, std::int64_t{4000}, {}, "Pack."}));
}

TEST(HabitsText, HabitsComeBeforeTheRankingWhateverTheOrderOfColumns) {
    const Table table = habits_table({{"many-steps", "Fewer.", "harmful", "bob", "chem", 1, 5000},
                                      {"slurm-load", "Ran 1 job.", "harmful", "bob", "chem", 1, 5000}});
    EXPECT_EQ(
        render_habits(only_columns(table, {"text", "account", "user", "level", "id"}), {}),
        "bob / chem   many-steps   harmful\nFewer.\n\nWho loads Slurm most\nbob             harmful    Ran 1 job.\n");
    EXPECT_EQ(render_habits(habits_table({}), {}), "No advice: these jobs show no habit that needs changing.\n");
}

}  // namespace
}  // namespace sjoule::test
