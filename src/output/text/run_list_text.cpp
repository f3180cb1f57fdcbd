#include <algorithm>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/workflow_text.hpp"

namespace sjoule {

std::vector<TextColumn> run_columns(const RunList& list, const TimeZone& zone) {
    double largest = 0;
    for (const RunRow& row : list.rows) largest = std::max(largest, row.sums.tally.joules.amount);
    const Unit unit = common_energy_unit(largest);
    std::vector<TextColumn> columns;
    const auto add = [&](const char* heading, bool numeric, auto&& cell_of) {
        columns.push_back({heading, numeric, to_vector(list.rows, cell_of)});
    };
    const auto is_of_first_user = [&](const RunRow& row) { return row.run.user == list.rows.front().run.user; };
    add("run", false, [](const RunRow& row) { return printable(row.run.id); });
    if (!std::ranges::all_of(list.rows, is_of_first_user))
        add("user", false, [](const RunRow& row) { return clipped(view_of(row.run.user), 16); });
    add("tag", false,
        [](const RunRow& row) { return row.run.basis == RunBasis::tag ? "(all)" : clipped(view_of(row.run.tag), 16); });
    add("start", false,
        [&](const RunRow& row) { return row.sums.start ? format_local_time(*row.sums.start, zone) : ""; });
    add("elapsed", true, [](const RunRow& row) {
        return lower_bound_if(row.sums.unfinished > 0, format_elapsed(row.sums.elapsed_seconds()));
    });
    add("jobs", true, [](const RunRow& row) { return format_count(row.sums.tally.jobs); });
    add("failed", true, [](const RunRow& row) { return format_count(row.sums.failed); });
    add("energy", true, [&](const RunRow& row) { return energy_cell(row.sums.tally, unit); });
    add("CO2e", true, [&](const RunRow& row) { return carbon_cell(row.sums.tally, list.site); });
    return columns;
}

std::string key_of(const RunList& list) {
    const auto any = [&](auto holds) { return std::ranges::any_of(list.rows, holds, &RunRow::run); };
    std::string text = marks_in(to_vector(list.rows, [](const RunRow& row) { return &row.sums.tally; }));
    if (std::ranges::any_of(list.rows, [](const RunRow& row) { return row.sums.awaited > 0; }))
        add_sentence(
            text, "The hub has not yet heard from Slurm about the latest jobs, so a run may still be in several rows.");
    if (any([](const Run& run) { return run.basis == RunBasis::tag; }))
        add_sentence(text, "A row with (all) has all the jobs with that tag, also those of the runs that carry it.");
    if (any([](const Run& run) { return run.basis == RunBasis::time || run.basis == RunBasis::folder_and_time; }))
        add_sentence(
            text,
            "Some runs have no id in Slurm's records, so two of them in one folder at the same time share a row.");
    return text;
}

std::string render_run_list(const RunList& list, TextStyle style, const TimeZone& zone) {
    TextPage page{style};
    if (list.rows.empty()) {
        page.row("", no_runs_found, 0);
        return page.text();
    }
    // An id is typed again, so it is never cut.
    TextTable table{run_columns(list, zone)};
    table.narrow("tag", 8);
    table.drop_last_word_to_fit("start");
    page.heading({table.heading_line()});
    for (std::size_t row = 0; row < list.rows.size(); ++row) page.line(table.line(row));
    page.new_section();
    if (list.more_rows > 0)
        page.row("More", counted(list.more_rows, "earlier run") + " not shown. --limit 0 shows all.");
    if (const std::string key = key_of(list); !key.empty()) page.row("Key", key);
    page.row("Next", "sjoule workflow RUN shows one run by its rules.");
    return page.text();
}

}  // namespace sjoule
