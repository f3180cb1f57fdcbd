#pragma once

#include "core/model/job.hpp"
#include "core/model/job_summary.hpp"
#include "jobs/merge/attempts.hpp"

namespace sjoule {

// Of a job that only Slurm's accounting knows.
Demand demand_of(const AccountedJob& record);

// `job` is what has been merged from the attempt's parts, if it has any.
Demand demand_of(const Attempt& attempt, const Job& job);

}  // namespace sjoule
