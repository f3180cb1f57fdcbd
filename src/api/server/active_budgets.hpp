#pragma once

#include <map>
#include <mutex>

#include "core/model/finding.hpp"
#include "jobs/merge/budget_answers.hpp"
#include "jobs/totals/job_filter.hpp"

namespace sjoule {

// The budgets in force, and who may see each. The hub's BudgetWorker keeps it up to date, and any thread may read it.
class ActiveBudgets {
public:
    struct State {
        std::vector<Budget> budgets;
        std::map<std::string, std::set<std::string>> members{};  // The logins of each account.
        std::vector<BudgetStatus> latest{};  // Of the current periods, from the worker's last count.
        Findings health{};
    };

    ActiveBudgets(std::vector<Budget> first, TimeZone zone);

    void publish(State state);
    [[nodiscard]] std::shared_ptr<const State> state() const;
    [[nodiscard]] const TimeZone& zone() const { return zone_; }

    // Both give what the viewer may see of the filter's accounts, or of all if it names none. The first counts the jobs
    // now, for the filter's period. The second reads no job.
    [[nodiscard]] std::vector<BudgetStatus> count(const JobSource& source, const JobFilter& filter,
                                                  const Viewer& viewer, WallTime now) const;
    [[nodiscard]] std::vector<BudgetStatus> latest(const JobFilter& filter, const Viewer& viewer) const;

private:
    TimeZone zone_;
    mutable std::mutex mutex_;
    std::shared_ptr<const State> state_;
};

}  // namespace sjoule
