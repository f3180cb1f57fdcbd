#pragma once

#include "jobs/merge/job_source.hpp"
#include "jobs/totals/budget.hpp"

namespace sjoule {

// Those of the budgets that concern the time that is asked about, with the use of all their projects' jobs. The caller
// must check who may see them. It goes through the jobs once, however many budgets there are.
std::vector<BudgetStatus> status_of_budgets(const JobSource& source, const std::vector<Budget>& budgets,
                                            const Period& asked, const TimeZone& zone, WallTime now);

}  // namespace sjoule
