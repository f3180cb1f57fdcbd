#include "output/text/site_text.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "output/text/site_wording.hpp"

namespace sjoule {
namespace {

void write_site_table(TextPage& page, const std::string& title, SiteTable columns) {
    if (columns.empty()) return;
    const std::string first = columns.front().heading;
    const std::size_t rows = columns.front().cells.size();
    TextTable table{std::move(columns)};
    table.narrow(first, 12);
    page.new_section();
    if (!title.empty()) page.heading({title});
    page.heading({table.heading_line()});
    for (std::size_t row = 0; row < rows; ++row) page.line(table.line(row));
}

void write_site_plan(TextPage& page, const SiteReport& report) {
    if (report.savings.empty()) return;
    write_site_table(page, "The plan of savings, for one year", site_plan_table(report));
    page.row("", std::string{plan_key}, 0);
    int rank = 0;
    for (const Lever& lever : report.savings) {
        page.new_section();
        page.heading({fmt::format("{}. {}", ++rank, printable(lever.title))});
        std::string text = printable(lever.text);
        add_sentence(text, describe_lever(lever, report, "This action"));
        page.row("", text, 0);
        page.rows("Assumes", to_vector(lever.assumptions, printable));
        // A command stays on one line, so that it can be copied.
        if (!lever.command.empty()) page.line(left_aligned("Next", TextPage::label_width) + printable(lever.command));
    }
}

}  // namespace

std::string render_site(const SiteReport& report, const TimeZone& zone, TextStyle style) {
    TextPage page{style};
    const std::string title = site_title(report);
    page.heading(
        {title.empty() ? "Energy of the site" : "Energy of " + title, format_site_period(report.period, zone)});
    page.new_section();
    if (!report.period.figures.facility_kwh) {
        page.row("", std::string{no_site_records}, 0);
        for (const std::string& note : report.notes) page.row("Note", printable(note));
        return page.text();
    }
    for (const std::string& sentence : site_summary(report)) page.row("", sentence, 0);
    write_site_table(page, "", site_totals_table(report));
    page.line(std::string{site_key});
    write_site_table(page, "By cluster, in kWh", site_clusters_table(report));
    if (report.months.size() > 1) write_site_table(page, "By month, in kWh", site_months_table(report));
    write_site_table(page, "The largest projects", site_projects_table(report));
    write_site_plan(page, report);
    page.new_section();
    if (!report.sick_nodes.empty()) page.heading({"Nodes that need attention now"});
    for (const Remark& node : sick_node_remarks(report)) page.row("", node.label + ": " + node.text, 0);
    page.new_section();
    page.heading({"How the figures are known"});
    for (const auto& [label, text] : site_remarks(report, zone)) page.row(label, text);
    return page.text();
}

}  // namespace sjoule
