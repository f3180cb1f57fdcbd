#include <fmt/format.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/advice_text.hpp"
#include "output/text/history_text.hpp"
#include "output/text/workflow_text.hpp"

namespace sjoule {
namespace {

HtmlRows rows_of(const std::vector<TextColumn>& columns) {
    HtmlRows rows(columns.front().cells.size());
    for (const TextColumn& column : columns) {
        for (std::size_t row = 0; row < rows.size(); ++row) rows[row].emplace_back(column.cells[row]);
    }
    return rows;
}

std::vector<HtmlColumn> headings_of(const std::vector<TextColumn>& columns) {
    return to_vector(columns, [](const TextColumn& column) {
        HtmlColumn heading{column.heading.c_str(), column.numeric};
        heading.heading.front() = static_cast<char>(std::toupper(heading.heading.front()));
        return heading;
    });
}

Arguments arguments_naming(const Visit& visit, const Run& run) {
    Arguments arguments = visit.kept();
    arguments["run"] = run.basis == RunBasis::tag ? "tag:" + run.id : run.id;
    if (run.user) arguments["user"] = *run.user;
    return arguments;
}

Html concurrency_chart(const Concurrency& concurrency) {
    if (concurrency.peak == 0) return "";
    Chart chart{.title = "Jobs running at once, by the time since the start",
                .labels = {},
                .bars = {},
                .line = {},
                .reference = {},
                .suffix = ""};
    for (std::size_t slice = 0; slice < concurrency.peaks.size(); ++slice)
        chart.labels.push_back(format_duration(concurrency.slice_seconds * static_cast<double>(slice)));
    // Below this, the axis would count halves of a job.
    chart.least_top = 4;
    chart.bars = {{"plain", to_vector(concurrency.peaks, [](std::int64_t peak) { return real(peak); })}};
    return element("div", "report", render_chart(chart, 720)) + note(describe_concurrency(concurrency));
}

Html paragraphs_of(const std::vector<std::string>& texts) {
    Html all;
    for (const std::string& text : texts) all += note(text);
    return all;
}

Html grouping_advice(const std::vector<Advice>& all) {
    Html html;
    for (const Advice& advice : all) {
        for (const auto& [sentences, line] : pieces_of_advice(advice.text))
            html += element("p", "", Html{sentences + ' '} + (line.empty() ? "" : element("code", "", line)));
    }
    return html;
}

}  // namespace

std::string workflows_page(const Visit& visit, RunList list) {
    std::ranges::reverse(list.rows);
    const auto columns = run_columns(list, visit.zone);
    HtmlRows rows = rows_of(columns);
    for (std::size_t row = 0; row < rows.size(); ++row)
        rows[row].front() =
            wrapped(visit.link(rows[row].front(), "/workflows/run", arguments_naming(visit, list.rows[row].run)));
    const Html table = rows.empty()
                           ? element("p", "", no_runs_found)
                           : list_table("Runs", headings_of(columns), rows) + note(key_of(list)) +
                                 note(list.more_rows > 0 ? "There are earlier runs. sjoule workflow lists all." : "");
    return portal_page(
        visit, "Workflows",
        page_heading("Workflows", "What each run of a pipeline, and each tag, cost.") + workflows_form(visit) + table);
}

std::string workflow_page(const Visit& visit, const WorkflowReport& report) {
    const std::string title = title_of(report.run);
    Html body = page_heading(title, fmt::format("{}", fmt::join(subtitles_of(report, visit.zone), ", "))) +
                workflow_form(visit) + totals_tiles(report.sums.tally, report.site) + paragraphs_of(report.notes);
    for (const auto& [name, columns] : task_tables(report, report.tasks.size()))
        body += section(name, list_table(name, headings_of(columns), rows_of(columns)));
    body += paragraphs_of(suggestion_notes(report)) + note(key_of(report));
    if (const auto engine = report.run.engine; engine == Engine::snakemake || engine == Engine::nextflow) {
        Arguments arguments = arguments_naming(visit, report.run);
        arguments["format"] = name_of(*engine);
        body += element("p", "links",
                        visit.link("Download these requests as the engine's settings", visit.path, arguments));
    }
    body +=
        section("Advice", grouping_advice(report.advice)) + section("Over time", concurrency_chart(report.concurrency));
    Html remarks;
    for (const auto& [label, text] : remarks_on(report))
        remarks += element("p", "", element("b", "", label + ". ") + text);
    return portal_page(visit, title, body + section("Totals", remarks + note(describe_gaps(report.sums.tally))));
}

}  // namespace sjoule
