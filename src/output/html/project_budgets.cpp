#include <fmt/core.h>

#include "core/model/text.hpp"
#include "output/html/project_html.hpp"
#include "output/text/budget_text.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

Html budget_html(const BudgetStatus& budget) {
    const std::string unit{unit_words(budget.unit)};
    const auto tile = [&](const std::string& label, Real amount) {
        return Tile{label + ", " + unit, budget_amount(budget, amount),
                    amount ? budget_share(budget, amount) + " of the allowance" : ""};
    };
    std::vector<Tile> tiles{{"Allowance, " + unit, format_amount(budget.allowance), ""}, tile("Used", budget.used)};
    if (budget.is_current()) tiles.push_back(tile("Forecast", budget.forecast()));
    std::string text = describe_budget_use(budget);
    add_sentence(text, describe_budget_forecast(budget));
    return element("h3", "", fmt::format("All of {}, {}", clipped(budget.account, 80), budget_period(budget))) +
           tiles_html(tiles) + element("p", "", text);
}

}  // namespace

Html budget_section(const ProjectReports& reports, const ProjectReport* project) {
    Html content;
    bool has_any = false;
    for (const BudgetStatus& budget : reports.budgets) {
        if (project != nullptr && budget.account != project->account) continue;
        content += budget_html(budget);
        has_any = true;
    }
    if (!has_any) return "";
    return section("Budget", content + note("A budget has its own period, and counts every job of the project. It only "
                                            "informs, and blocks no job."));
}

}  // namespace sjoule
