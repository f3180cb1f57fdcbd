#pragma once

#include "jobs/totals/project_report.hpp"

// The sections of a project's report, as HTML.
namespace sjoule {

std::string findings_section(const ProjectReports& reports, const ProjectReport& project);
std::string trends_section(const ProjectReports& reports, const ProjectReport& project);
std::string comparison_section(const ProjectReports& reports, const ProjectReport& project);
std::string waste_section(const ProjectReport& project);

// A figure of the project over the cluster's.
inline Real share_of(Real part, Real whole) { return part && whole > 0 ? Real{*part / *whole} : std::nullopt; }

}  // namespace sjoule
