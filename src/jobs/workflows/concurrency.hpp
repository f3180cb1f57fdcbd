#pragma once

#include "jobs/workflows/workflow_report.hpp"

namespace sjoule {

// A job that ends as another starts does not run beside it.
Concurrency concurrency_of(const std::vector<TimeSpan>& jobs, std::size_t slices);

}  // namespace sjoule
