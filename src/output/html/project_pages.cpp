#include <algorithm>

#include "core/model/quantities.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/html/project_html.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

// A reader may add up every project's jobs, and may list only her own.
Html link_to_jobs(const Visit& visit, const std::string& account, const ProjectReport& project) {
    if (project.jobs_with_people == 0) return "";
    Arguments filters = visit.kept();
    filters["account"] = account;
    filters["user"] = "";
    const char* all = project.is_whole() ? "Its jobs" : "These jobs";
    return visit.link(project.jobs_with_people < project.total.jobs ? "My jobs in it" : all, "/jobs", filters);
}

}  // namespace

std::string projects_page(const Visit& visit, const UsageReport& usage) {
    double largest = 0;
    for (const UsageGroup& group : usage.groups) largest = std::max(largest, group.tally.joules.amount);
    const Unit unit = common_energy_unit(largest);
    HtmlRows rows;
    std::vector<Ratio> ratios;
    rows.reserve(usage.groups.size());
    for (const auto& [name, tally, second_name] : usage.groups) {
        rows.push_back({name ? wrapped(visit.link(clipped(*name, 40), "/projects/" + *name, visit.kept())) : "",
                        format_count(tally.jobs), format_hours(tally, tally.core_hours),
                        format_hours(tally, tally.gpu_hours),
                        lower_bound_if(tally.is_short(),
                                       format_marked_energy(tally.joules.value(), tally.weakest_quality(), unit)),
                        format_percent(tally.coverage.value()), format_ratio(wasted_share(tally)),
                        share_bar(cpu_use(tally)), share_bar(memory_use(tally)), share_bar(gpu_use(tally))});
        ratios.insert(ratios.end(), {wasted_share(tally), cpu_use(tally), memory_use(tally), gpu_use(tally)});
    }
    const Html table = list_table("Projects",
                                  {text_column("Project"), "Jobs", "Core-hours", "GPU-hours", "Energy", "Coverage",
                                   "Waste", "CPU", "Memory", "GPU"},
                                  rows) +
                       note(
                           "~ is an estimate, in whole or in part, > is a lower bound, and * has Slurm's figures in "
                           "it. Coverage is the share of measured jobs' node time that had readings. Waste is always "
                           "an estimate. " +
                           ratio_key(ratios));
    return portal_page(visit, "Projects",
                       page_heading("Projects", usage.selection.empty() ? "Every account's totals." : usage.selection) +
                           filter_form(visit, period_field(visit)) + totals_tiles(usage.total, usage.site) +
                           (rows.empty() ? element("p", "", "No job that you may see ran in this period.") : table));
}

std::string project_page(const Visit& visit, const ProjectReports& reports) {
    const std::string account = visit.path.substr(std::string_view{"/projects/"}.size());
    const std::string title =
        "Project " + (reports.projects.empty() ? clipped(account, 80) : project_title(reports.projects.front()));
    Html body = page_heading(title, format_period(reports.covers) + ". " + reports.selection) +
                filter_form(visit, period_field(visit));
    if (reports.projects.empty()) {
        if (!reports.budgets.empty()) body += element("div", "report", budget_section(reports));
        return portal_page(visit, title,
                           body + element("p", "", "No job of this project that you may see ran in this period."));
    }
    Arguments printing = visit.kept();
    printing["print"] = "1";
    const LinkToJob to_job = [&](const std::string& id, Count attempt) { return job_link(visit, id, attempt); };
    body += hatch_pattern();
    body += element("div", "report", project_sections(reports, reports.projects.front(), to_job));
    body += element("p", "links",
                    link_to_jobs(visit, account, reports.projects.front()) +
                        visit.link("The report, to print", visit.path, printing));
    return portal_page(visit, title, body);
}

}  // namespace sjoule
