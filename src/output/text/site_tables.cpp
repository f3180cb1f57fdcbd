#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "output/text/figures.hpp"
#include "output/text/site_wording.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_projects_shown = 10;
constexpr std::size_t longest_site_name = 32;

std::string with_marks(std::string figure, bool is_estimate, bool is_lower_bound) {
    if (is_estimate && !figure.empty()) figure.insert(0, "~");
    return lower_bound_if(is_lower_bound, std::move(figure));
}

bool has_estimate(const SiteFigures& figures) { return figures.computers().estimated_kwh > 0; }

std::string format_kg(Real grams) { return format_amount(grams ? Real{*grams / 1000} : std::nullopt); }

template <class Row>
void add_site_column(SiteTable& table, const std::vector<Row>& rows, std::string heading, auto&& cell_of) {
    TextColumn column{std::move(heading), !table.empty(), {}};
    column.cells.reserve(rows.size());
    for (const Row& row : rows) column.cells.push_back(cell_of(row));
    if (!std::ranges::all_of(column.cells, &std::string::empty)) table.push_back(std::move(column));
}

// A row has a member `figures`.
template <class Row>
void add_figure_columns(SiteTable& table, const std::vector<Row>& rows, const std::string& money, auto&& cost_cell) {
    const auto add = [&](std::string heading, auto&& cell_of) {
        add_site_column(table, rows, std::move(heading), [&](const Row& row) { return cell_of(row.figures); });
    };
    add("jobs", [](const SiteFigures& figures) { return marked_kwh(figures, figures.jobs); });
    add("idle", [](const SiteFigures& figures) { return marked_kwh(figures, figures.idle); });
    add("system", [](const SiteFigures& figures) { return marked_kwh(figures, figures.system); });
    add("facility", marked_facility_kwh);
    add("measured", [](const SiteFigures& figures) { return format_percent(figures.computers().measured_share()); });
    add_site_column(table, rows, money, cost_cell);
    add("kgCO2e", marked_carbon_kg);
}

std::vector<SiteProject> largest_projects(std::vector<SiteProject> projects) {
    if (projects.size() <= most_projects_shown + 1) return projects;
    SiteProject others;
    others.account = fmt::format("({} others)", format_count(std::ssize(projects) - std::int64_t{most_projects_shown}));
    for (const SiteProject& project : std::span{projects}.subspan(most_projects_shown)) others += project;
    projects.resize(most_projects_shown);
    projects.push_back(std::move(others));
    return projects;
}

}  // namespace

std::string marked_kwh(const SiteFigures& figures, const KnownKwh& energy) {
    return with_marks(format_amount(energy.kwh()), energy.estimated_kwh > 0, figures.is_lower_bound());
}

std::string marked_facility_kwh(const SiteFigures& figures) {
    return with_marks(format_amount(figures.facility_kwh), has_estimate(figures), figures.is_lower_bound());
}

std::string marked_cost(const SiteFigures& figures) {
    return with_marks(format_money(figures.cost), has_estimate(figures),
                      figures.is_lower_bound() || !whole_cost(figures));
}

std::string marked_carbon_kg(const SiteFigures& figures) {
    return with_marks(format_kg(figures.carbon_grams), has_estimate(figures),
                      figures.is_lower_bound() || !whole_carbon(figures));
}

Real whole_cost(const SiteFigures& figures) {
    return figures.cost_coverage() >= full_coverage ? figures.cost : std::nullopt;
}

Real whole_carbon(const SiteFigures& figures) {
    return figures.carbon_coverage() >= full_coverage ? figures.carbon_grams : std::nullopt;
}

std::string format_change(Real share) { return share ? fmt::format("{:+.1f}%", *share * 100) : ""; }

std::string money_heading(const Text& currency) { return currency ? clipped(*currency, 8) : "cost"; }

SiteTable site_totals_table(const SiteReport& report) {
    struct Line {
        std::string label;
        std::string (*cell_of)(const SiteFigures&);
        Real (*figure_of)(const SiteFigures&);
        KnownKwh basis;
    };
    using Figures = const SiteFigures&;
    const SiteFigures& now = report.period.figures;
    const KnownKwh all = now.computers();
    const std::vector<Line> lines{
        {"Jobs, kWh", [](Figures of) { return marked_kwh(of, of.jobs); }, [](Figures of) { return of.jobs.kwh(); },
         now.jobs},
        {"Idle hardware, kWh", [](Figures of) { return marked_kwh(of, of.idle); },
         [](Figures of) { return of.idle.kwh(); }, now.idle},
        {"System, kWh", [](Figures of) { return marked_kwh(of, of.system); },
         [](Figures of) { return of.system.kwh(); }, now.system},
        {"Computers, kWh", [](Figures of) { return marked_kwh(of, of.computers()); },
         [](Figures of) { return of.computers().kwh(); }, all},
        {"With cooling, kWh", marked_facility_kwh, [](Figures of) { return of.facility_kwh; }, all},
        {report.currency ? "Cost, " + money_heading(report.currency) : "Cost", marked_cost, whole_cost,
         now.cost ? all : KnownKwh{}},
        {"Carbon, kg CO2e", marked_carbon_kg, whole_carbon, now.carbon_grams ? all : KnownKwh{}}};
    SiteTable table;
    const auto add = [&](std::string heading, auto&& cell_of) {
        add_site_column(table, lines, std::move(heading), cell_of);
    };
    add("figure", [](const Line& line) { return line.label; });
    add("this period", [&](const Line& line) { return line.cell_of(now); });
    add("measured", [](const Line& line) { return format_percent(line.basis.measured_share()); });
    if (!report.year_before) return table;
    add("a year before", [&](const Line& line) { return line.cell_of(report.year_before->figures); });
    add("change", [&](const Line& line) { return format_change(change_in_a_year(report, line.figure_of)); });
    return table;
}

SiteTable site_months_table(const SiteReport& report) {
    SiteTable table;
    add_site_column(table, report.months, "month", [](const SiteMonth& month) { return printable(month.month); });
    add_figure_columns(table, report.months, money_heading(report.currency),
                       [](const SiteMonth& month) { return marked_cost(month.figures); });
    return table;
}

SiteTable site_clusters_table(const SiteReport& report) {
    SiteTable table;
    if (report.clusters.size() < 2) return table;
    add_site_column(table, report.clusters, "cluster",
                    [](const SiteCluster& each) { return clipped(each.cluster.value_or("?"), longest_site_name); });
    add_figure_columns(table, report.clusters, money_heading(report.currency), [&](const SiteCluster& each) {
        const std::string cost = marked_cost(each.figures);
        return cost.empty() || report.currency || !each.currency ? cost : cost + ' ' + money_heading(each.currency);
    });
    return table;
}

SiteTable site_projects_table(const SiteReport& report) {
    const std::vector<SiteProject> projects = largest_projects(report.projects);
    double all_kwh = 0;
    for (const SiteProject& project : projects) all_kwh += project.kwh.value_or(0);
    SiteTable table;
    const auto add = [&](std::string heading, auto&& cell_of) {
        add_site_column(table, projects, std::move(heading), cell_of);
    };
    const auto add_marked = [&](std::string heading, Real SiteProject::* amount, std::string (*format)(Real),
                                bool SiteProject::* lacks) {
        add(std::move(heading), [&](const SiteProject& project) {
            return with_marks(format(project.*amount), project.is_estimate, project.is_lower_bound || project.*lacks);
        });
    };
    add("project",
        [](const SiteProject& each) { return clipped(each.account.value_or("(unknown)"), longest_site_name); });
    add("jobs", [](const SiteProject& each) { return format_count(each.jobs); });
    add_marked("kWh", &SiteProject::kwh, format_amount, &SiteProject::is_lower_bound);
    add("share",
        [&](const SiteProject& each) { return each.kwh && all_kwh > 0 ? format_percent(*each.kwh / all_kwh) : ""; });
    add("wasted kWh", [](const SiteProject& each) { return with_marks(format_amount(each.wasted_kwh), true, false); });
    add_marked(money_heading(report.currency), &SiteProject::cost, format_money, &SiteProject::lacks_prices);
    add_marked("kgCO2e", &SiteProject::carbon_grams, format_kg, &SiteProject::lacks_carbon);
    return table;
}

SiteTable site_plan_table(const SiteReport& report) {
    SiteTable table;
    const auto add = [&](std::string heading, auto&& cell_of) {
        add_site_column(table, report.savings, std::move(heading), cell_of);
    };
    int rank = 0;
    add("action", [&](const Lever& lever) { return fmt::format("{}. {}", ++rank, clipped(lever.title, 60)); });
    add("kWh", [](const Lever& lever) { return format_estimate(lever.kwh); });
    add("range", [](const Lever& lever) {
        return lever.low_kwh && lever.high_kwh > 0
                   ? format_estimate(lever.low_kwh) + " to " + format_estimate(lever.high_kwh)
                   : "";
    });
    add(money_heading(report.currency), [](const Lever& lever) { return format_estimate(lever.cost); });
    add("kgCO2e", [](const Lever& lever) {
        return format_estimate(lever.carbon_grams ? Real{*lever.carbon_grams / 1000} : std::nullopt);
    });
    return table;
}

}  // namespace sjoule
