#include "output/text/saving_totals.hpp"

#include "core/model/text.hpp"
#include "output/text/figures.hpp"
#include "output/text/saving_text.hpp"

namespace sjoule {

std::string describe_savings(const SavingTally& saving) {
    if (saving.accepted_jobs == 0) return "";
    const std::string accepted = counted(saving.accepted_jobs, "job") + " accepted a slowdown";
    if (saving.slowed_jobs == 0) return fmt::format("None. {}, and none was slowed.", accepted);
    const Real joules = saving.saved_joules();
    std::string text = joules ? describe_saved_energy(*joules, saving.error_joules().value_or(0)) : "Unknown.";
    if (text.starts_with("none")) text.front() = 'N';
    add_sentence(text, fmt::format("{}, and {} slowed.", accepted,
                                   format_count(saving.slowed_jobs) + (saving.slowed_jobs == 1 ? " was" : " were")));
    if (saving.unknown_jobs > 0)
        add_sentence(text, fmt::format("The saving of {} is unknown.", counted(saving.unknown_jobs, "slowed job")));
    if (!joules) return text;
    if (saving.partly_known_jobs > 0) {
        add_sentence(text, fmt::format("For {}, the time under a ceiling is left out.",
                                       counted(saving.partly_known_jobs, "job")));
    }
    if (saving.estimated_jobs > 0)
        add_sentence(text, fmt::format("The figure is an estimate for {}.", counted(saving.estimated_jobs, "job")));
    add_sentence(text, "Losses are subtracted, and the range is the 95% confidence interval.");
    return text;
}

std::string saved_kwh_cell(const SavingTally& saving) {
    const Real joules = saving.saved_joules();
    if (!joules || saving.slowed_jobs == 0) return joules ? "0" : "";
    return fmt::format("{}{}{}+/-{}", saving.estimated_jobs > 0 ? "~" : "", *joules < 0 ? "-" : "",
                       format_amount(std::abs(*joules) / joules_per_kwh),
                       format_amount(saving.error_joules().value_or(0) / joules_per_kwh));
}

void write_savings(RowWriter& row, const SavingTally& saving) {
    const auto in_kwh = [](Real joules) { return joules ? Real{*joules / joules_per_kwh} : std::nullopt; };
    const Real joules = saving.saved_joules();
    const SavingQuality known = saving.estimated_jobs > 0 ? SavingQuality::estimated : SavingQuality::measured;
    row.real("saved_kwh", in_kwh(joules));
    row.real("saved_kwh_error", in_kwh(saving.error_joules()));
    row.text("saved_quality", joules ? Text{name_of(known)} : std::nullopt);
    row.cell("jobs_that_accepted_slowdown", saving.accepted_jobs);
    row.cell("slowed_jobs", saving.slowed_jobs);
    row.cell("slowed_jobs_without_saving", saving.unknown_jobs);
}

}  // namespace sjoule
