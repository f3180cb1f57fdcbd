#pragma once

#include "jobs/totals/project_report.hpp"
#include "output/text/html.hpp"

namespace sjoule {

// One file that needs no other, with each project starting a new page.
std::string render_project_html(const ProjectReports& reports);

// What follows a project's heading. The portal shows it too.
Html project_sections(const ProjectReports& reports, const ProjectReport& project);

}  // namespace sjoule
