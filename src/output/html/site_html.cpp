#include "output/html/site_html.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/html/page.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/figures.hpp"
#include "output/text/site_wording.hpp"

namespace sjoule {
namespace {

Html site_table_html(std::string_view name, const SiteTable& table) {
    if (table.empty()) return "";
    std::vector<HtmlColumn> columns;
    HtmlRows rows(table.front().cells.size());
    columns.reserve(table.size());
    for (const TextColumn& column : table) {
        std::string heading = column.heading == "kgCO2e" ? "kg CO2e" : column.heading;
        if (!heading.starts_with('k'))
            heading[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(heading[0])));
        columns.emplace_back(heading.c_str(), column.numeric);
        for (std::size_t row = 0; row < rows.size(); ++row)
            rows[row].push_back(column.numeric ? column.cells.at(row) : element("span", "wraps", column.cells.at(row)));
    }
    return wide_table(name, columns, rows);
}

Html bullets_html(const std::vector<std::string>& sentences) {
    Html items;
    for (const std::string& sentence : sentences) items += element("li", "", sentence);
    return items.empty() ? "" : element("ul", "", items);
}

Html remarks_html(const std::vector<Remark>& remarks) {
    Html entries;
    for (const auto& [label, text] : remarks) entries += element("dt", "", label) + element("dd", "", text);
    return entries.empty() ? "" : element("dl", "", entries);
}

Html month_charts(const SiteReport& report) {
    const auto values = [&](auto&& value_of) {
        return to_vector(report.months, [&](const SiteMonth& month) -> Real { return value_of(month.figures); });
    };
    std::vector<Chart> charts;
    const auto add = [&](std::string title, std::vector<BarLayer> bars) {
        Chart& chart = charts.emplace_back();
        chart.title = std::move(title);
        chart.labels = short_labels(to_vector(report.months, &SiteMonth::month));
        chart.bars = std::move(bars);
    };
    const SiteFigures& total = report.period.figures;
    using Figures = const SiteFigures&;
    add("Energy, kWh",
        {{"jobs", values([](Figures of) { return of.facility_kwh ? Real{of.jobs.kwh().value_or(0)} : Real{}; })},
         {"idle", values([](Figures of) { return of.idle.kwh(); })},
         {"system", values([](Figures of) { return of.system.kwh(); })},
         {"cooling",
          values([](Figures of) { return of.facility_kwh.value_or(0) - of.computers().kwh().value_or(0); })}});
    if (total.cost) {
        add(report.currency ? "Cost, " + money_heading(report.currency) : "Cost",
            {{"plain", values([](Figures of) { return of.cost; })}});
    }
    if (total.carbon_grams) {
        add("Carbon, kg CO2e",
            {{"plain", values([](Figures of) { return of.carbon_grams ? Real{*of.carbon_grams / 1000} : Real{}; })}});
    }
    Html figures;
    for (const Chart& chart : charts) figures += render_chart(chart, charts.size() == 3 ? 218 : 328);
    Html key = element("span", "", "Energy:");
    for (const auto& [layer, amounts] : charts.front().bars) {
        if (std::ranges::any_of(amounts, [](Real kwh) { return kwh > 1e-9; })) key += bar_key(layer, layer);
    }
    return element("div", charts.size() == 3 ? "grid three" : "grid", figures) + element("p", "key", key);
}

Html months_section(const SiteReport& report) {
    if (report.months.size() < 2) return "";
    return section("The figures of each month",
                   site_table_html("Months", site_months_table(report)) +
                       note("Energy is in kWh. The facility's includes cooling. The records may cover "
                            "only a part of the first and the last month."));
}

Html actions_html(const SiteReport& report) {
    Html actions;
    int rank = 0;
    for (const Lever& lever : report.savings) {
        std::string text = printable(lever.text);
        add_sentence(text, describe_lever(lever, report, "This action"));
        Html content =
            element("h3", "", fmt::format("{}. {}", ++rank, printable(lever.title))) + element("p", "", text);
        if (!lever.assumptions.empty())
            content += element("div", "note", "It assumes:" + bullets_html(to_vector(lever.assumptions, printable)));
        if (!lever.command.empty())
            content += element("p", "", "Run next: " + element("code", "", printable(lever.command)));
        actions += element("div", "action", content);
    }
    return actions.empty() ? "" : element("section", "actions", element("h2", "", "The actions of the plan") + actions);
}

}  // namespace

Html site_sections(const SiteReport& report, const TimeZone& zone) {
    if (!report.period.figures.facility_kwh) return element("p", "", no_site_records) + bullets_html(report.notes);
    const Html plan = site_table_html("The plan", site_plan_table(report));
    return tiles_html(site_tiles(report)) + section("In short", bullets_html(site_summary(report))) +
           section("Totals", site_table_html("Totals", site_totals_table(report)) + note(site_key)) +
           section("By cluster, in kWh", site_table_html("Clusters", site_clusters_table(report))) +
           section("The plan of savings, for one year", plan.empty() ? "" : plan + note(plan_key)) +
           section("By month", report.months.size() > 1 ? month_charts(report) : "") + months_section(report) +
           section("The largest projects", site_table_html("Projects", site_projects_table(report))) +
           section("Nodes that need attention now", remarks_html(sick_node_remarks(report))) + actions_html(report) +
           section("How the figures are known", remarks_html(site_remarks(report, zone)));
}

std::string render_site_html(const SiteReport& report, const TimeZone& zone) {
    const std::string title = site_title(report).empty() ? "Energy of the site" : site_title(report);
    const Html header = element("header", "",
                                element("p", "kicker", "Energy report") + element("h1", "", title) +
                                    element("p", "", format_site_period(report.period, zone)));
    const Html footer = element("footer", "", "Made by sjoule on " + format_zoned_time(report.made, zone));
    return offline_document(PageLayout::paper, "Energy report: " + title,
                            element("article", "", header + site_sections(report, zone) + footer));
}

}  // namespace sjoule
