#pragma once

#include "core/model/result.hpp"
#include "jobs/workflows/workflow_report.hpp"

namespace sjoule {

// What the hub sends for the command line to render.
std::string render_json(const WorkflowReport& report);
std::string render_json(const RunList& list);
Result<WorkflowReport> parse_workflow_json(std::string_view text);
Result<RunList> parse_run_list_json(std::string_view text);

// What --format json prints, as docs/workflows.md and docs/comparing.md describe it.
std::string publish_json(const WorkflowReport& report);
std::string publish_json(const RunList& list);
std::string publish_comparison_json(const std::vector<WorkflowReport>& reports);

}  // namespace sjoule
