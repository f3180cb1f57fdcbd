#pragma once

#include "core/model/job.hpp"
#include "jobs/totals/usage.hpp"
#include "jobs/workflows/workflow_report.hpp"

// A paragraph for the methods of a paper. It is one line, since the document that it is pasted into wraps it.
namespace sjoule {

// `summary` is that job's.
std::string render_methods(const Job& job, const JobSummary& summary, const SiteSettings& site, const TimeZone& zone,
                           std::string_view version);
std::string render_methods(const UsageReport& report, std::string_view version);
std::string render_methods(const WorkflowReport& report, const TimeZone& zone, std::string_view version);

}  // namespace sjoule
