#include "core/model/quantities.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/html/project_html.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/figures.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

std::string projects_page(const Visit& visit, const UsageReport& usage) {
    HtmlRows rows;
    rows.reserve(usage.groups.size());
    for (const auto& [name, tally] : usage.groups) {
        rows.push_back(
            {name ? visit.link(clipped(*name, 40), "/projects/" + *name, {{"period", visit.argument("period")}}) : "",
             format_count(tally.jobs), format_amount(tally.core_hours.value()), format_amount(tally.gpu_hours.value()),
             format_marked_energy(tally.joules.value(), tally.weakest_quality()), format_percent(tally.wasted_share()),
             share_bar(tally.cpu_efficiency.value()), share_bar(tally.memory_efficiency.value()),
             share_bar(tally.gpu_utilization.value())});
    }
    const Html table =
        wide_table(
            "Projects",
            {text_column("Project"), "Jobs", "Core-hours", "GPU-hours", "Energy", "Waste", "CPU", "Memory", "GPU"},
            rows) +
        note("~ is an estimate, in whole or in part, and * has Slurm's figures in it. Waste is always an estimate.");
    return portal_page(visit, "Projects",
                       page_heading("Projects", usage.selection.empty() ? "Every account's totals." : usage.selection) +
                           filter_form(visit, period_field(visit)) + totals_tiles(usage.total, usage.site) +
                           (rows.empty() ? element("p", "", "No job that you may see ran in this period.") : table));
}

std::string project_page(const Visit& visit, const ProjectReports& reports) {
    const std::string account = visit.path.substr(std::string_view{"/projects/"}.size());
    const std::string title = "Project " + clipped(account, 80);
    Html body = page_heading(title, format_period(reports.covers) + ". " + reports.selection) +
                filter_form(visit, period_field(visit));
    if (reports.projects.empty()) {
        return portal_page(visit, title,
                           body + element("p", "", "No job of this project that you may see ran in this period."));
    }
    const std::string period = visit.argument("period");
    body += hatch_pattern();
    body += element("div", "report", project_sections(reports, reports.projects.front()));
    body += element("p", "links",
                    visit.link("Its jobs", "/jobs", {{"account", account}, {"user", ""}, {"period", period}}) +
                        visit.link("The report, to print", visit.path, {{"period", period}, {"print", "1"}}));
    return portal_page(visit, title, body);
}

}  // namespace sjoule
