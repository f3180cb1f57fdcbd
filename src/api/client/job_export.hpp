#pragma once

#include "core/model/job.hpp"
#include "jobs/totals/history_query.hpp"

namespace sjoule {

// Gives `take` the query's jobs a page at a time. `ask` gets a page's JSON from the hub, and is called in other
// threads.
Result<> each_page_of_jobs(HistoryQuery query, const std::function<Result<std::string>(const HistoryQuery&)>& ask,
                           const std::function<Result<>(std::vector<Job>)>& take);

}  // namespace sjoule
