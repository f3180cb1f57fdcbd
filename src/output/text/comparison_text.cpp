#include <fmt/format.h>

#include <algorithm>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "jobs/workflows/comparison.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/workflow_text.hpp"

namespace sjoule {
namespace {

// A row for each figure, and a column for each report. All but the first have a second column for the difference.
class ComparisonTable {
public:
    explicit ComparisonTable(const std::vector<WorkflowReport>& reports) : reports_{reports} {
        columns_.push_back({" ", false, {}});
        for (const WorkflowReport& report : reports) {
            columns_.push_back({clipped(report.run.id, 24), true, {}});
            columns_.push_back({"change", true, {}});
        }
    }

    // A row that is unknown for all is left out.
    void add(const std::string& label, auto&& cell_of, std::optional<ComparedFigure> figure = {}) {
        const auto cells = to_vector(reports_, cell_of);
        if (std::ranges::all_of(cells, &std::string::empty)) return;
        columns_.front().cells.push_back(label);
        for (std::size_t i = 0; i < reports_.size(); ++i) {
            const Real change = figure ? relative_difference(reports_.front(), reports_[i], *figure) : std::nullopt;
            columns_[1 + 2 * i].cells.push_back(cells[i]);
            columns_[2 + 2 * i].cells.push_back(change ? fmt::format("{:+.1f}%", *change * 100) : " ");
        }
    }

    void add_figure(const std::string& label, ComparedFigure figure, const std::function<std::string(double)>& format) {
        const auto spread = [&](auto&& describe) {
            return [&, describe](const WorkflowReport& report) {
                const auto scatter = scatter_beside(report, figure);
                return scatter ? describe(*scatter) : std::string{};
            };
        };
        const bool is_time = figure == ComparedFigure::elapsed_seconds || figure == ComparedFigure::job_seconds ||
                             figure == ComparedFigure::mean_seconds;
        const auto value_of = [&](const WorkflowReport& report) {
            const Real value = figure_of(report, figure);
            if (!value) return std::string{};
            if (is_time) return format(*value);
            if (figure == ComparedFigure::cost) return cost_cell(report.sums.tally, report.site);
            return figure == ComparedFigure::carbon_grams ? marked_carbon(report.sums.tally, format(*value))
                                                          : marked(report.sums.tally, format(*value));
        };
        add(label, value_of, figure);
        add("  deviation", spread([&](const Scatter& scatter) { return format(scatter.deviation.value_or(0)); }));
        add("  least", spread([&](const Scatter& scatter) { return format(scatter.least); }));
        add("  most", spread([&](const Scatter& scatter) { return format(scatter.most); }));
    }

    void write(TextPage& page) {
        const std::size_t rows = columns_.front().cells.size();
        columns_.erase(columns_.begin() + 2);
        const TextTable table{std::move(columns_)};
        page.heading({table.heading_line()});
        for (std::size_t row = 0; row < rows; ++row) page.line(table.line(row));
    }

private:
    const std::vector<WorkflowReport>& reports_;
    std::vector<TextColumn> columns_;
};

}  // namespace

std::string render_comparison(const std::vector<WorkflowReport>& reports, TextStyle style) {
    const auto any = [&](auto holds) { return std::ranges::any_of(reports, holds); };
    double largest = 0;
    for (const WorkflowReport& report : reports) largest = std::max(largest, report.sums.tally.joules.amount);
    const auto energy = [unit = common_energy_unit(largest)](double joules) { return format_energy(joules, unit); };
    const std::string& currency = reports.front().site.currency;
    const bool has_repeats = any([](const WorkflowReport& report) { return report.repeats.seconds.has_value(); });

    ComparisonTable table{reports};
    table.add("jobs", [](const WorkflowReport& report) { return format_count(report.sums.tally.jobs); });
    table.add_figure("energy", ComparedFigure::joules, energy);
    table.add("  known as", [](const WorkflowReport& report) {
        const std::string remark = energy_remark(report.sums.tally);
        return remark.substr(0, remark.find(';'));
    });
    table.add_figure("elapsed", ComparedFigure::elapsed_seconds, format_duration);
    if (any([](const WorkflowReport& report) { return report.sums.tally.jobs_that_ran > 1; }))
        table.add_figure("time of all jobs", ComparedFigure::job_seconds, format_duration);
    table.add_figure("carbon (CO2e)", ComparedFigure::carbon_grams, format_grams);
    table.add_figure(currency.empty() ? "cost" : "cost (" + clipped(currency, 8) + ')', ComparedFigure::cost,
                     format_money);
    table.add("units of work", [](const WorkflowReport& report) {
        const Real units = report.sums.work_units;
        return units ? fmt::format("{:.12g}", *units) : "";
    });
    table.add_figure("energy per unit", ComparedFigure::joules_per_unit,
                     [](double joules) { return format_amount(joules) + " J"; });
    if (has_repeats) {
        table.add("repeats", [](const WorkflowReport& report) {
            if (report.repeats.seconds) return format_count(report.repeats.seconds->count);
            return std::string{figure_of(report, ComparedFigure::mean_seconds) ? "1" : ""};
        });
        table.add_figure("mean energy", ComparedFigure::mean_joules, energy);
        table.add_figure("mean time", ComparedFigure::mean_seconds, format_duration);
    }

    TextPage page{style};
    table.write(page);
    page.new_section();
    page.rows("Warning", to_vector(comparison_warnings(reports), &Advice::text));
    std::string key = fmt::format("Each change is against {}.", clipped(reports.front().run.id, 60));
    if (any([](const WorkflowReport& report) { return report.sums.tally.weakest_quality() == Quality::estimated; }))
        add_sentence(key, "~ is an estimate, in whole or in part.");
    if (any([](const WorkflowReport& report) { return report.sums.tally.is_short(); }))
        add_sentence(key, "> is a lower bound.");
    if (has_repeats) add_sentence(key, "The means and their standard deviations are of the repeats that completed.");
    page.row("Key", key);
    return page.text();
}

}  // namespace sjoule
