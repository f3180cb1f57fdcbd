#pragma once

#include <set>

#include "jobs/totals/budget.hpp"
#include "policy/decision/emails.hpp"

// Which mail about a budget is due, and its text.
namespace sjoule {

// What has been mailed in a budget's period. The store keeps it as one line.
struct BudgetMailLog {
    std::string period;  // Its first day.
    // Of the last mail that reached everybody.
    double share = 0;
    double used = 0;
    // Of a mail that has not yet reached everybody: the use that it is about, and the hashes of those who have it.
    double open_threshold = 0;
    std::set<std::size_t> reached{};

    // A line from another period gives an empty log.
    static BudgetMailLog of_period(const BudgetStatus& status, std::string_view line);
    [[nodiscard]] std::string line() const;

    // The highest of the shares that the use has passed, unless a mail has told of that already.
    [[nodiscard]] Real due_share(const BudgetStatus& status, const std::vector<double>& shares) const;
};

// `is_for_admin` if the project has no coordinator.
Email budget_email(const BudgetStatus& status, double share, bool is_for_admin, const MailSettings& mail,
                   const std::string& cluster);

}  // namespace sjoule
