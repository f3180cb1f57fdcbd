#include <fmt/format.h>

#include "core/model/text.hpp"
#include "output/html/job_page.hpp"
#include "output/text/report.hpp"
#include "support/slowed_parts.hpp"

namespace sjoule::test {
namespace {

std::string report_in_one_line(std::vector<NodeUsage> parts) {
    std::string text = render_report(job_of_parts(std::move(parts)), {}, {});
    std::ranges::replace(text, '\n', ' ');
    return fmt::format("{}", fmt::join(words(text), " "));
}

TEST(SavingText, GivesBothFiguresWithTheirRangesAndHowTheyAreKnown) {
    const std::string text = report_in_one_line({tuned_part("n1")});
    EXPECT_TRUE(contains(text, "Slowdown 4% (3% to 5%), of the 5% allowed. The tuner lowered the GPU clock"));
    EXPECT_TRUE(contains(text, "The time limit was extended by 2m."));
    EXPECT_TRUE(contains(text, "Saving 10 Wh (8.91 to 11.1 Wh). That is 6.5% of the energy at full speed."));
    EXPECT_TRUE(contains(text, "It is measured on the job's whole share of the node."));
    EXPECT_TRUE(contains(report_in_one_line({tuned_part("n1"), following_part("n2")}), "It is an estimate."));
}

TEST(SavingText, SaysSoWhenNothingWasSaved) {
    NodeUsage usage = tuned_part("n1");
    usage.saving->estimate->saved_joules = 3600;
    EXPECT_TRUE(contains(report_in_one_line({usage}), "none that can be shown. The figure is 1 Wh (-0.089 to 2.09"));
    usage.saving->estimate->saved_joules = -7200;
    EXPECT_TRUE(contains(report_in_one_line({usage}), "Saving none. Slowing cost 2 Wh (0.91 to 3.09 Wh) more."));
}

TEST(SavingText, SaysSoWhenNothingCanBeKnown) {
    const std::string text = report_in_one_line({part_under_ceiling("n1")});
    EXPECT_TRUE(contains(text, "Slowdown at most 4%, of the 5% allowed."));
    EXPECT_TRUE(contains(text, "Saving unknown. Without reports of progress"));
    EXPECT_TRUE(contains(report_in_one_line({tuned_part("n1"), unslowed_part("n2")}), "Saving unknown, because not"));
}

TEST(SavingText, SaysOnceWhyAJobWasNotSlowed) {
    NodeUsage usage = unslowed_part("n1");
    usage.saving->obstacle = notes::save_own_frequency();
    const std::string text = report_in_one_line({usage});
    EXPECT_TRUE(contains(text, "Slowdown none, of the 5% allowed. The job uses --cpu-freq"));
    EXPECT_EQ(text.find("--cpu-freq"), text.rfind("--cpu-freq"));
}

TEST(SavingText, ThePageHasTheSameFigures) {
    const std::string page = render_job_html({job_of_parts({tuned_part("n1")}), {}}, {});
    EXPECT_TRUE(contains(page, "<b>10 Wh</b><small>+/- 1.09 Wh"));
    EXPECT_TRUE(contains(page, "Slowdown: 4% (3% to 5%)"));
}

TEST(SavingText, AJobThatAcceptedNoSlowdownShowsNothingOfIt) {
    for (const std::string& text :
         {report_in_one_line({part("n1")}), render_job_html({job_of_parts({part("n1")}), {}}, {})}) {
        EXPECT_FALSE(contains(text, "Slowdown"));
        EXPECT_FALSE(contains(text, "Saving"));
    }
}

}  // namespace
}  // namespace sjoule::test
