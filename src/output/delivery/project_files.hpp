#pragma once

#include "core/model/result.hpp"
#include "jobs/totals/project_report.hpp"

namespace sjoule {

// Writes one HTML file for each account into the folder, and prints the name of each file.
Result<> write_each_project(ProjectReports reports, const std::string& folder);

}  // namespace sjoule
