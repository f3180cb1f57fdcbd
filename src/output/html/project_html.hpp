#pragma once

#include "jobs/totals/project_report.hpp"
#include "output/html/page.hpp"
#include "output/text/html.hpp"

namespace sjoule {

// One file that needs no other, with each project starting a new page.
std::string render_project_html(const ProjectReports& reports);

// "chem", or "chem: jobs of alice" if the report is not of all its jobs.
std::string project_title(const ProjectReport& project);

// A file has no such links, and then this is empty.
using LinkToJob = std::function<Html(const std::string& id, Count attempt)>;

// What follows a project's heading. The portal shows it too.
Html project_sections(const ProjectReports& reports, const ProjectReport& project, const LinkToJob& to_job = {});

// The sections of a project's report.

// With no project, it has all the budgets of the reports.
Html budget_section(const ProjectReports& reports, const ProjectReport* project = nullptr);
Html findings_section(const ProjectReports& reports, const ProjectReport& project);
Html trends_section(const ProjectReports& reports, const ProjectReport& project);
Html comparison_section(const ProjectReports& reports, const ProjectReport& project);
Html waste_section(const ProjectReport& project, const LinkToJob& to_job);

// A figure of the project over the cluster's.
inline Real share_of(Real part, Real whole) { return part && whole > 0 ? Real{*part / *whole} : std::nullopt; }

}  // namespace sjoule
