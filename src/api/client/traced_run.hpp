#pragma once

#include "api/client/history.hpp"

namespace sjoule {

// The run of a Nextflow trace, with its jobs from a dump, the hub or sacct. Bad rows go to standard error.
Result<WorkflowReport> describe_trace_file(const std::string& path, const DumpChoice& dump, HistoryQuery query,
                                           const Settings& settings);

}  // namespace sjoule
