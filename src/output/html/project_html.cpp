#include "output/html/project_html.hpp"

#include <fmt/core.h>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/saving_totals.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

Html header(const ProjectReports& reports, std::string kicker, const std::string& title) {
    for (const std::string& place : {reports.site.name, reports.cluster}) {
        if (!place.empty()) (kicker += " · ") += place;
    }
    const std::string period = format_period(reports.covers);
    Html content = element("p", "kicker", kicker) + element("h1", "", title) +
                   element("p", "", period.empty() ? "The records do not say when these jobs ran." : period);
    if (!reports.selection.empty()) content += element("p", "", reports.selection);
    return element("header", "", content);
}

Html footer(const ProjectReports& reports, const std::string& subject) {
    const std::string made = format_local_time(reports.made, {});
    return element("footer", "", fmt::format("{} · Made by sjoule on {} UTC", subject, made));
}

Html headline(const Tally& total, const SiteSettings& site) {
    std::vector<Tile> tiles;
    const auto gap = [&](const Sum& sum) {
        return sum.jobs > 0 && total.jobs_without(sum) > 0 ? "without " + counted(total.jobs_without(sum), "job") : "";
    };
    const std::int64_t unstarted = total.jobs - total.jobs_that_ran;
    tiles.push_back(
        {"Jobs", format_count(total.jobs), unstarted > 0 ? format_count(unstarted) + " never started" : ""});
    tiles.push_back({"Core-hours", format_hours(total, total.core_hours), gap(total.core_hours)});
    tiles.push_back({"GPU-hours", format_hours(total, total.gpu_hours), gap(total.gpu_hours)});
    tiles.push_back({"Energy, kWh", marked(total, format_amount(total.kwh())), energy_remark(total)});
    if (const Real grams = carbon_grams(total, site); grams && total.intensity.value()) {
        tiles.push_back(
            {"Carbon, kg CO2e", marked_carbon(total, format_amount(*grams / 1000)), carbon_remark(total, site)});
    }
    if (has_prices(site)) {
        const std::string price = price_remark(total, site);
        tiles.push_back({site.currency.empty() ? "Cost" : "Cost, " + clipped(site.currency, 12), cost_cell(total, site),
                         price.empty() ? "" : price + " a kWh"});
    }
    return tiles_html(tiles);
}

Html method_section(const ProjectReports& reports, const ProjectReport& project) {
    const Tally& total = project.total;
    Html entries;
    const auto add = [&](std::string_view term, const std::string& text) {
        if (!text.empty()) entries += element("dt", "", term) + element("dd", "", text);
    };
    add("Energy", describe_quality(total));
    add("Carbon", describe_carbon(total, reports.site));
    add("Cost", describe_prices(total, reports.site));
    add("Saving", describe_savings(total.saving));
    add("Scope", describe_scope(total));
    add("GPUs", describe_gpu_meters(total, reports.site));
    add("GPU memory", describe_gpu_memory(total));
    add("Missing", describe_gaps(total));
    if (const auto& cluster = reports.cluster_total) {
        add("The cluster", std::string{trim(describe_quality(*cluster) + ' ' + describe_gaps(*cluster))});
    }
    if (total.cpu_efficiency.value() || total.memory_efficiency.value()) {
        add("Efficiency",
            "CPU time over the core-hours held, and peak memory over the memory held. Larger and longer jobs weigh "
            "more. A job that works on its GPUs can rightly leave its cores quiet.");
    }
    if (total.wasted_joules.value()) {
        add("Waste",
            "Always an estimate: all the energy of a job that failed, and otherwise the idle power of the hardware "
            "that a job held, times the share of it left unused. Its share is of the energy of the jobs whose waste is "
            "known.");
    }
    add("Counting",
        "Each attempt and array task is a job. One that crosses an edge of the period counts in proportion to its "
        "time inside. Cooling counts only in carbon, by the PUE. ~ marks an estimate, in whole or in part, and > a "
        "lower bound.");
    return section("How the figures are known", element("dl", "", entries));
}

Html contents(const ProjectReports& reports) {
    HtmlRows rows;
    std::vector<Ratio> ratios;
    const auto add = [&](Html label, const Tally& tally) {
        ratios.insert(ratios.end(), {cpu_use(tally), memory_use(tally), wasted_share(tally)});
        rows.push_back({std::move(label), format_count(tally.jobs), format_hours(tally, tally.core_hours),
                        format_hours(tally, tally.gpu_hours), marked(tally, format_amount(tally.kwh())),
                        format_ratio(cpu_use(tally)), format_ratio(memory_use(tally)),
                        format_ratio(wasted_share(tally))});
    };
    for (const ProjectReport& project : reports.projects) {
        add(format_html(R"(<a class="name" href="#project-{}">{}</a>)", rows.size() + 1, project_title(project)),
            project.total);
    }
    if (reports.cluster_total) add(element("b", "", "The whole cluster"), *reports.cluster_total);
    const Html table =
        html_table({text_column("Project"), "Jobs", "Core-hours", "GPU-hours", "kWh", "CPU", "Memory", "Waste"}, rows);
    const Html legend = note(
        "CPU and memory are how much was used of what was held. Waste is an estimated share of the energy. "
        "~ marks an estimate, in whole or in part, and > a lower bound. " +
        ratio_key(ratios));
    return element("article", "",
                   header(reports, "Project reports", counted(std::ssize(reports.projects), "project")) +
                       element("h2", "", "Contents") + table + legend + footer(reports, "Contents"));
}

}  // namespace

std::string project_title(const ProjectReport& project) {
    constexpr std::size_t longest = 80;
    std::string name = project.account.empty() ? "Unknown account" : clipped(project.account, longest);
    if (project.is_whole()) return project.account.empty() ? "Jobs of unknown account" : name;
    return fmt::format("{}: {}jobs{}", name, project.filtered ? "selected " : "",
                       project.only_jobs_of ? " of " + clipped(*project.only_jobs_of, longest) : "");
}

Html project_sections(const ProjectReports& reports, const ProjectReport& project, const LinkToJob& to_job) {
    return headline(project.total, reports.site) + budget_section(reports, &project) +
           findings_section(reports, project) + trends_section(reports, project) +
           comparison_section(reports, project) + waste_section(project, to_job) + method_section(reports, project);
}

std::string render_project_html(const ProjectReports& reports) {
    const auto& projects = reports.projects;
    Html body = projects.size() > 1 ? contents(reports) : "";
    if (projects.empty()) {
        body = element("article", "",
                       header(reports, "Project reports", "No job ran that matches") + budget_section(reports));
    }
    for (std::size_t i = 0; i < projects.size(); ++i) {
        const ProjectReport& project = projects[i];
        body += format_html("<article id=\"project-{}\">\n{}{}{}</article>\n", i + 1,
                            header(reports, "Project report", project_title(project)),
                            project_sections(reports, project), footer(reports, project_title(project)));
    }
    return offline_document(
        PageLayout::paper,
        projects.size() == 1 ? "Project report: " + project_title(projects.front()) : "Project reports",
        hatch_pattern() + body);
}

}  // namespace sjoule
