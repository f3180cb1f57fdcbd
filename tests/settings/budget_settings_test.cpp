#include "settings/budget_settings.hpp"

#include <gmock/gmock.h>

namespace sjoule::test {
namespace {

TEST(BudgetSettings, ALaterFileRaisesAnAllowanceAndSetsTheShares) {
    const auto budgets =
        parse_budgets(
            {{"a",
              "[[budget.project]]\naccount = 'Chem'\nkwh = 5\nevery = 'year'\n"
              "[[budget.project]]\naccount = 'chem'\nkg_co2e = 1.5\nsince = 2027-01-01\nuntil = '2027-03-01'\nmail_at "
              "= []"},
             {"b", "budget.mail_at = [1, 0.5]\n[[budget.project]]\naccount = 'chem'\nkwh = 7\nevery = 'year'"}})
            .value();
    ASSERT_EQ(budgets.size(), 2U);
    EXPECT_EQ(budgets[0].id(), "chem/kg_co2e/2027-01-01");
    EXPECT_THAT(budgets[0].mail_at, testing::ElementsAre());
    EXPECT_EQ(budgets[1].allowance, 7);
    EXPECT_THAT(budgets[1].mail_at, testing::ElementsAre(0.5, 1));
}

TEST(BudgetSettings, AnErrorNamesItsLineAndRemedy) {
    for (const auto& [lines, error] : std::vector<std::pair<std::string, std::string>>{
             {"every = 'year'", "f:1: budget.project: it needs exactly one of kwh and kg_co2e"},
             {"kwh = 1\nkg_co2e = 1\nevery = 'year'", "exactly one of"},
             {"kwh = 0", "f:3: budget.project.kwh: expected a number above 0"},
             {"kwh = nan", "expected a number above 0"},
             {"kwh = 1", "it needs one period"},
             {"kwh = 1\nevery = 'year'\nsince = 2027-01-01", "it needs one period"},
             {"kwh = 1\nevery = 'week'", R"(one of "month", "quarter", "year")"},
             {"kwh = 1\nsince = 2027-01-01\nuntil = 2027-01-01", "until must be later"},
             {"kwh = 1\nsince = '2027-02-30'", "a date such as"},
             {"kwh = 1\nevery = 'year'\nmail_at = [80]", "such as [0.8, 1]"},
             {"kwhs = 1", "Did you mean budget.project.kwh?"},
             {"kwh = 1\nevery = 'year'\n[[budget.project]]\naccount = 'a'\nkwh = 2\nevery = 'year'",
              "f:5: budget.project: a has another"},
             {"kwh = 1\nevery = 'year'\n[[budget.project]]\naccount = 'a,b'", "one Slurm account"}}) {
        const auto budgets = parse_budgets({{"f", "[[budget.project]]\naccount = 'a'\n" + lines}});
        EXPECT_THAT(budgets ? "" : budgets.error().message, testing::HasSubstr(error));
    }
    EXPECT_THAT(parse_budgets({{"f", "[[budget]]\nkwh = 1"}}).error().message,
                testing::HasSubstr("[[budget.project]]"));
}

}  // namespace
}  // namespace sjoule::test
