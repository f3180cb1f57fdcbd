#pragma once

#include <string>
#include <vector>

#include "jobs/totals/period.hpp"

// A project's allowance for a period, and how much of it is used. A budget only informs.
namespace sjoule {

enum class BudgetUnit : std::uint8_t { kwh, kg_co2e };
enum class BudgetCycle : std::uint8_t { month, quarter, year };

constexpr std::array<std::string_view, 2> budget_unit_names{"kwh", "kg_co2e"};
constexpr std::array<std::string_view, 3> budget_cycle_names{"month", "quarter", "year"};
constexpr const auto& names_of(BudgetUnit) { return budget_unit_names; }
constexpr const auto& names_of(BudgetCycle) { return budget_cycle_names; }

// There is no forecast before this share of a period has been seen.
constexpr double least_share_for_forecast = 0.1;

struct Budget {
    std::string account;
    BudgetUnit unit = BudgetUnit::kwh;
    double allowance = 0;
    std::optional<BudgetCycle> every{};  // Without it, the budget has the two dates.
    std::chrono::local_days since{};
    std::chrono::local_days until{};      // The first day after it.
    std::vector<double> mail_at{0.8, 1};  // Shares of the allowance, in rising order.

    // It stays the same when the allowance or the end changes: "chem/kwh/year", "chem/kwh/2027-03-01".
    [[nodiscard]] std::string id() const;
    bool operator==(const Budget&) const = default;
};

// The period of a budget that concerns a question about that time, if there is one. Of a budget that repeats, it is the
// latest that has begun.
std::optional<TimeSpan> period_of(const Budget& budget, const Period& asked, const TimeZone& zone, WallTime now);

// A member of the project may see all of this, so it has nothing about single jobs or people. Amounts are in `unit`.
struct BudgetStatus {
    std::string id;
    std::string account;
    BudgetUnit unit = BudgetUnit::kwh;
    double allowance = 0;
    WallTime since;
    WallTime until;
    TimeZone zone;
    WallTime as_of;
    Real used{};
    bool is_estimate = false;  // In whole or in part.
    bool is_lower_bound = false;
    std::optional<WallTime> records_since{};  // Set if the hub's records begin later than the period.
    bool has_gap = false;                     // For over a week of the period, the hub has no job of any project.

    [[nodiscard]] bool is_current() const { return since <= as_of && as_of < until; }
    [[nodiscard]] Real used_share() const { return used ? Real{*used / allowance} : std::nullopt; }
    // The share of the period that has passed.
    [[nodiscard]] double elapsed_share() const;
    // The use at the end of the period, if it goes on at its mean rate so far. It is empty if the period is not
    // current.
    [[nodiscard]] Real forecast() const;
    // When the allowance will be used up at that rate, if that is still to come within the period.
    [[nodiscard]] std::optional<WallTime> used_up_at() const;
};

}  // namespace sjoule
