#include "api/server/active_budgets.hpp"

#include <algorithm>

namespace sjoule {
namespace {

template <class OfAccount>
std::vector<OfAccount> shown_to(const Viewer& viewer, const JobFilter& filter, const ActiveBudgets::State& state,
                                const std::vector<OfAccount>& all) {
    std::vector<OfAccount> shown;
    std::ranges::copy_if(all, std::back_inserter(shown), [&](const OfAccount& budget) {
        if (!filter.accounts.empty() && std::ranges::count(filter.accounts, budget.account) == 0) return false;
        if (viewer.admin || viewer.reader || viewer.coordinated_accounts.contains(budget.account)) return true;
        const auto members = state.members.find(budget.account);
        return members != state.members.end() && members->second.contains(viewer.login);
    });
    return shown;
}

}  // namespace

ActiveBudgets::ActiveBudgets(std::vector<Budget> first, TimeZone zone)
    : zone_{std::move(zone)}, state_{std::make_shared<const State>(State{std::move(first)})} {}

void ActiveBudgets::publish(State state) {
    auto next = std::make_shared<const State>(std::move(state));
    const std::scoped_lock lock{mutex_};
    state_ = std::move(next);
}

std::shared_ptr<const ActiveBudgets::State> ActiveBudgets::state() const {
    const std::scoped_lock lock{mutex_};
    return state_;
}

std::vector<BudgetStatus> ActiveBudgets::count(const JobSource& source, const JobFilter& filter, const Viewer& viewer,
                                               WallTime now) const {
    const auto current = state();
    return status_of_budgets(source, shown_to(viewer, filter, *current, current->budgets), filter.period, zone_, now);
}

std::vector<BudgetStatus> ActiveBudgets::latest(const JobFilter& filter, const Viewer& viewer) const {
    const auto current = state();
    return shown_to(viewer, filter, *current, current->latest);
}

}  // namespace sjoule
