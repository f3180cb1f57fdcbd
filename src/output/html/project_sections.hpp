#pragma once

#include "jobs/totals/project_report.hpp"
#include "output/html/page.hpp"

// The sections of a project's report.
namespace sjoule {

Html findings_section(const ProjectReports& reports, const ProjectReport& project);
Html trends_section(const ProjectReports& reports, const ProjectReport& project);
Html comparison_section(const ProjectReports& reports, const ProjectReport& project);
Html waste_section(const ProjectReport& project);

// A figure of the project over the cluster's.
inline Real share_of(Real part, Real whole) { return part && whole > 0 ? Real{*part / *whole} : std::nullopt; }

}  // namespace sjoule
