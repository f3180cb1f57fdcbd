#include "output/text/budget_text.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/figures.hpp"
#include "output/text/row_writer.hpp"

namespace sjoule {
namespace {

std::string with_budget_marks(const BudgetStatus& budget, const std::string& figure) {
    return figure.empty() ? "" : lower_bound_if(budget.is_lower_bound, (budget.is_estimate ? "~" : "") + figure);
}

std::string budget_date(const BudgetStatus& budget, WallTime time) {
    return format_local_time(time, budget.zone).substr(0, 10);
}

std::string allowance_words(const BudgetStatus& budget) {
    return fmt::format("{} {}", format_amount(budget.allowance), unit_words(budget.unit));
}

Text timestamp_if_known(std::optional<WallTime> time) { return time ? Text{format_timestamp(*time)} : std::nullopt; }

}  // namespace

std::string_view unit_words(BudgetUnit unit) { return unit == BudgetUnit::kwh ? "kWh" : "kg CO2e"; }

std::string budget_period(const BudgetStatus& budget) {
    return format_period({{budget.since, budget.until}, budget.zone});
}

std::string budget_amount(const BudgetStatus& budget, Real amount) {
    return with_budget_marks(budget, format_amount(amount));
}

std::string budget_share(const BudgetStatus& budget, Real amount) {
    return amount ? with_budget_marks(budget, format_percent(*amount / budget.allowance)) : "";
}

std::string describe_budget_use(const BudgetStatus& budget) {
    if (budget.as_of < budget.since)
        return fmt::format("The period has not begun. Its allowance is {}.", allowance_words(budget));
    if (!budget.used) {
        const char* figure = budget.unit == BudgetUnit::kwh ? "energy" : "carbon";
        return fmt::format(
            "The allowance is {}. Its use is unknown, because the hub has no {} of the project's jobs in this period.",
            allowance_words(budget), figure);
    }
    std::string text =
        fmt::format("All the project's jobs used {} of {}, which is {}", budget_amount(budget, budget.used),
                    allowance_words(budget), budget_share(budget, budget.used));
    text += budget.is_current()
                ? fmt::format(", in the first {} of the period.", format_percent(budget.elapsed_share()))
                : ".";
    if (budget.is_estimate) text += " The use is an estimate, in whole or in part.";
    if (budget.records_since) {
        text += fmt::format(" It is a lower bound, because the hub has no job from before {}.",
                            budget_date(budget, *budget.records_since));
    } else if (budget.has_gap) {
        text += " It is a lower bound, because the hub has no job of any project for over a week of the period.";
    } else if (budget.is_lower_bound) {
        text += " It is a lower bound, because some figures of its jobs are missing.";
    }
    return text;
}

std::string describe_budget_forecast(const BudgetStatus& budget) {
    if (budget.as_of >= budget.until) return "The period has ended.";
    if (!budget.is_current() || !budget.used) return "";
    const Real forecast = budget.forecast();
    if (!forecast) {
        return fmt::format("There is no forecast until the hub has seen {} of the period.",
                           format_percent(least_share_for_forecast));
    }
    std::string text =
        fmt::format("If use goes on at its mean rate since {}, it will be {} {} at the end, which is {}.",
                    budget_date(budget, budget.records_since.value_or(budget.since)), budget_amount(budget, forecast),
                    unit_words(budget.unit), budget_share(budget, forecast));
    if (const auto time = budget.used_up_at())
        text += fmt::format(" The allowance is then used up on {}.", budget_date(budget, *time));
    return text;
}

std::string render_budgets(const std::vector<BudgetStatus>& budgets, TextStyle style) {
    TextPage page{style};
    if (budgets.empty()) {
        page.line("No project that you may see has a budget for this time.");
        return page.text();
    }
    for (const BudgetStatus& budget : budgets) {
        page.heading({"Budget of " + clipped(budget.account, 40), budget_period(budget)});
        page.row("Use", describe_budget_use(budget));
        if (const std::string text = describe_budget_forecast(budget); !text.empty()) page.row("Forecast", text);
        page.new_section();
    }
    page.line("A budget only informs. It blocks no job.");
    return page.text();
}

std::string render_budget_lines(const std::vector<BudgetStatus>& budgets, TextStyle style) {
    constexpr std::size_t most_lines = 3;
    TextPage page{style};
    if (budgets.size() > most_lines) {
        page.row("Budget",
                 fmt::format("These projects have {}. See: sjoule budget", counted(std::ssize(budgets), "budget")));
        return page.text();
    }
    for (const BudgetStatus& budget : budgets) {
        const std::string share = budget.used ? budget_share(budget, budget.used) : "an unknown share";
        page.row("Budget", fmt::format("At {}, all of {} had used {} of its {} for {} to {}. See: sjoule budget",
                                       format_zoned_time(budget.as_of, budget.zone), clipped(budget.account, 40), share,
                                       allowance_words(budget), budget_date(budget, budget.since),
                                       budget_date(budget, budget.until - 1ms)));
    }
    return page.text();
}

Table budgets_table(const std::vector<BudgetStatus>& budgets) {
    return RowWriter::table(budgets, [](RowWriter& row, const BudgetStatus& budget) {
        const Real forecast = budget.forecast();
        row.cell("account", budget.account);
        row.cell("unit", std::string{name_of(budget.unit)});
        row.cell("since", format_timestamp(budget.since));
        row.cell("until", format_timestamp(budget.until));
        row.real("allowance", budget.allowance);
        row.real("used", budget.used);
        row.real("used_share", budget.used_share());
        row.text("used_quality", budget.is_estimate ? Text{"estimated"} : std::nullopt);
        row.text("used_bound", budget.is_lower_bound ? Text{"lower"} : std::nullopt);
        row.real("elapsed_share", budget.elapsed_share());
        row.real("forecast", forecast);
        row.real("forecast_share", forecast ? Real{*forecast / budget.allowance} : std::nullopt);
        row.text("used_up_at", timestamp_if_known(budget.used_up_at()));
        row.text("records_since", timestamp_if_known(budget.records_since));
        row.cell("as_of", format_timestamp(budget.as_of));
    });
}

}  // namespace sjoule
