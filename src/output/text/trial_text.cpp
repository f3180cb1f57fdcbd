#include "output/text/trial_text.hpp"

#include "core/model/text.hpp"
#include "output/text/figures.hpp"
#include "output/text/row_writer.hpp"
#include "output/text/saving_text.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

struct ArmCount {
    const char* name;
    const char* label;
    std::int64_t TrialArmCounts::* count;
};

constexpr std::array<ArmCount, 8> arm_counts{{{"jobs", "in the trial", &TrialArmCounts::jobs},
                                              {"slowed", "slowed", &TrialArmCounts::slowed},
                                              {"failed", "failed", &TrialArmCounts::failed},
                                              {"timed_out", "timed out", &TrialArmCounts::timed_out},
                                              {"unfinished", "still running", &TrialArmCounts::unfinished},
                                              {"unread", "lack readings", &TrialArmCounts::unread},
                                              {"unmatched", "no like job in other arm", &TrialArmCounts::unmatched},
                                              {"compared", "compared", &TrialArmCounts::compared}}};

void write_arm_counts(TextPage& page, const TrialReport& trial) {
    std::vector<TextColumn> columns{{"jobs", false, {}}, {"control", true, {}}, {"treated", true, {}}};
    for (const auto& [name, label, count] : arm_counts) {
        columns[0].cells.emplace_back(label);
        columns[1].cells.push_back(format_count(trial.control.*count));
        columns[2].cells.push_back(format_count(trial.treated.*count));
    }
    const TextTable table{std::move(columns)};
    page.heading({table.heading_line()});
    for (std::size_t row = 0; row < arm_counts.size(); ++row) page.line(table.line(row));
}

std::string with_interval(const TrialEffect& effect) {
    return fmt::format("{} (95% confidence interval {} to {})", format_signed_percent(effect.share),
                       format_signed_percent(effect.low), format_signed_percent(effect.high));
}

std::string describe_trial_saving(const TrialEffect& saving) {
    std::string text = with_interval(saving) + " of a typical job's energy.";
    if (saving.high < 0) return text + " Slowing cost energy.";
    return saving.low > 0 ? text : text + " The interval includes 0, so no saving is shown.";
}

void write_trial_effects(TextPage& page, const TrialReport& trial) {
    if (!trial.saving || !trial.slowdown) {
        page.row("Result",
                 fmt::format("There are too few jobs. Each arm needs {} that can be compared.", least_jobs_in_an_arm));
        return;
    }
    page.row("Saving", describe_trial_saving(*trial.saving));
    page.row("Slowdown", with_interval(*trial.slowdown) + ".");
    std::string method = fmt::format(
        "Jobs are compared within {} of like jobs. Each job has the same weight, and counts in its arm whether it was "
        "slowed or not and however it ended.",
        counted(trial.strata, "group"));
    if (trial.jobs_by_work > 0) {
        add_sentence(method, fmt::format("For {}, energy and time are those of a unit of work.",
                                         counted(trial.jobs_by_work, "job")));
    }
    page.row("Method", method);
    if (trial.jobs_without_node_meter == 0) return;
    page.row("Scope",
             fmt::format("For {}, only CPUs, memory and GPUs are counted. The rest of a node also runs longer, "
                         "so whole nodes saved less than this.",
                         counted(trial.jobs_without_node_meter, "job")));
}

}  // namespace

std::string render_trial(const UsageReport& report, TextStyle style) {
    TextPage page{style};
    page.heading({"Trial of slowing", format_period(report.covers)});
    if (!report.selection.empty()) page.row("", report.selection, 0);
    page.new_section();
    const TrialReport trial = report.trial.value_or(TrialReport{});
    if (trial.control.jobs + trial.treated.jobs == 0) {
        page.row("", "No job that matches was in the trial. A site starts one with save.trial_share.", 0);
        return page.text();
    }
    write_arm_counts(page, trial);
    page.new_section();
    write_trial_effects(page, trial);
    return page.text();
}

Table trial_table(const TrialReport& trial) {
    return RowWriter::table(std::vector{trial}, [](RowWriter& row, const TrialReport& each) {
        for (const auto& [name, effect] : {std::pair{"saving", each.saving}, std::pair{"slowdown", each.slowdown}}) {
            row.real(name, effect ? Real{effect->share} : std::nullopt);
            row.real(fmt::format("{}_low", name), effect ? Real{effect->low} : std::nullopt);
            row.real(fmt::format("{}_high", name), effect ? Real{effect->high} : std::nullopt);
        }
        for (const auto& [name, label, count] : arm_counts) {
            row.cell(fmt::format("control_{}", name), each.control.*count);
            row.cell(fmt::format("treated_{}", name), each.treated.*count);
        }
        row.cell("strata", each.strata);
        row.cell("jobs_by_work", each.jobs_by_work);
        row.cell("jobs_without_node_meter", each.jobs_without_node_meter);
    });
}

}  // namespace sjoule
