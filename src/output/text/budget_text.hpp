#pragma once

#include "jobs/totals/budget.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

// Budgets in words, for text, HTML and mail alike.
namespace sjoule {

// "kWh", "kg CO2e"
std::string_view unit_words(BudgetUnit unit);
// "2027-01-01 to 2027-12-31 (UTC)"
std::string budget_period(const BudgetStatus& budget);
// The use or its forecast, with the marks of the use and without the unit: ">~4,100"
std::string budget_amount(const BudgetStatus& budget, Real amount);
// The same as a share of the allowance.
std::string budget_share(const BudgetStatus& budget, Real amount);

// Each of these is whole sentences.
std::string describe_budget_use(const BudgetStatus& budget);
std::string describe_budget_forecast(const BudgetStatus& budget);

std::string render_budgets(const std::vector<BudgetStatus>& budgets, TextStyle style);
// For the end of `sjoule usage`. It is empty if there are none.
std::string render_budget_lines(const std::vector<BudgetStatus>& budgets, TextStyle style);
Table budgets_table(const std::vector<BudgetStatus>& budgets);

}  // namespace sjoule
