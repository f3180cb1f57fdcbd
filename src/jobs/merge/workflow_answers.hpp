#pragma once

#include "jobs/merge/answers.hpp"
#include "jobs/workflows/workflow_report.hpp"

// The answers of `sjoule workflow` and `compare`. The query's period chooses an engine's runs, which stay whole, and a
// tag's jobs.
namespace sjoule {

RunList list_runs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer);
// Of `query.run`. It fails if that names no run that the viewer may see, or several.
Result<WorkflowReport> describe_run(const JobSource& source, const HistoryQuery& query, const Viewer& viewer);

}  // namespace sjoule
