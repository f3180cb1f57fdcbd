#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "output/html/project_sections.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/figures.hpp"
#include "output/text/html.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::array<std::string_view, waste_cause_names.size()> cause_labels{"Idle CPUs", "Idle GPUs", "Failed jobs"};

std::string percent(Real ratio) { return escape_html(format_percent(ratio)); }

std::string name_cell(const Text& name) {
    constexpr std::size_t longest = 48;
    return name ? element("span", "name", escape_html(clipped(*name, longest))) : "";
}

std::string titled(std::string_view title, const std::string& table) {
    return element("section", "wide", element("h3", "", title) + table);
}

bool has_gpus(const Tally& tally) { return tally.gpu_hours.amount > 0 || tally.gpu_watts.value(); }

std::string size_table(const Tally& own, const Tally& cluster) {
    Rows rows;
    const auto add = [&](const char* label, Real part, Real whole, auto&& format) {
        rows.push_back({label, escape_html(format(part)), escape_html(format(whole)), percent(share_of(part, whole))});
    };
    const auto count = [](Real jobs) { return format_count(std::llround(*jobs)); };
    add("Jobs", static_cast<double>(own.jobs), static_cast<double>(cluster.jobs), count);
    add("Core-hours", own.core_hours.value(), cluster.core_hours.value(), format_amount);
    if (has_gpus(own)) add("GPU-hours", own.gpu_hours.value(), cluster.gpu_hours.value(), format_amount);
    add("Energy, kWh", own.kwh(), cluster.kwh(), format_amount);
    for (auto [column, tally] : {std::pair{1U, &own}, std::pair{2U, &cluster}}) {
        if (tally->weakest_quality() == Quality::estimated) rows.back()[column].insert(0, 1, '~');
    }
    return html_table({{"Use", false}, {"Project"}, {"Cluster"}, {"Share"}}, rows);
}

std::string efficiency_table(const Tally& own, const Tally& cluster, const SiteSettings& site) {
    Rows rows;
    const auto add = [&](std::string label, Real ours, Real theirs) {
        rows.push_back({std::move(label), percent(ours), percent(theirs), render_gauge(ours, theirs)});
    };
    add("CPU efficiency", own.cpu_efficiency.value(), cluster.cpu_efficiency.value());
    add("Memory efficiency", own.memory_efficiency.value(), cluster.memory_efficiency.value());
    if (has_gpus(own)) {
        const Real ours = own.gpu_watts.value();
        const Real theirs = cluster.gpu_watts.value();
        const double top = 1.25 * std::max(ours.value_or(0), theirs.value_or(0));
        const auto watts = [](Real value) { return value ? fmt::format("{:.0f}", *value) : ""; };
        rows.push_back(
            {"Watts per GPU", watts(ours), watts(theirs), render_gauge(share_of(ours, top), share_of(theirs, top))});
        add(fmt::format("GPU-hours under {:g}&nbsp;W", site.gpu_threshold_watts), own.gpu_under_threshold.value(),
            cluster.gpu_under_threshold.value());
    }
    add("Waste, estimated", own.wasted_share(), cluster.wasted_share());
    return html_table({{"Efficiency", false}, {"Project"}, {"Cluster"}, {""}}, rows);
}

std::vector<std::string> waste_cells(std::string label, double joules, const Tally& total) {
    const Real share = share_of(joules, total.wasted_joules.amount);
    return {std::move(label), format_energy(joules), percent(share), render_gauge(share, {})};
}

std::string cause_table(const Tally& total) {
    std::array<std::size_t, cause_labels.size()> causes{0, 1, 2};
    const auto& joules = total.wasted_joules_by_cause;
    std::stable_sort(causes.begin(), causes.end(), [&](auto a, auto b) { return joules.at(a) > joules.at(b); });
    Rows rows;
    for (const std::size_t cause : causes) {
        if (joules.at(cause) <= 0) continue;
        rows.push_back(waste_cells(std::string{cause_labels.at(cause)}, joules.at(cause), total));
    }
    return html_table({{"Cause", false}, {"Wasted"}, {"Share"}, {""}}, rows);
}

std::string partition_table(const ProjectReport& project) {
    Rows rows;
    for (const WasteSource& source : project.waste_by_partition) {
        rows.push_back(waste_cells(name_cell(source.name), source.wasted_joules, project.total));
    }
    return html_table({{"Partition", false}, {"Wasted"}, {"Share"}, {""}}, rows);
}

std::string people_table(const std::vector<WasteSource>& sources, const Tally& total, bool of_jobs) {
    std::vector<HtmlColumn> columns{{"User", false}};
    if (of_jobs) columns = {{"Job name", false}, {"User", false}, {"Worst job", false}};
    columns.insert(columns.end(), {{"Main cause", false}, {"Jobs"}, {"Wasted"}, {"Of own energy"}, {"Share"}, {""}});
    Rows rows;
    for (const WasteSource& source : sources) {
        auto& row = rows.emplace_back(std::vector{name_cell(source.name)});
        if (of_jobs) row.insert(row.end(), {name_cell(source.user), escape_html(source.worst_job.value_or(""))});
        const Real share = share_of(source.wasted_joules, total.wasted_joules.amount);
        row.insert(row.end(),
                   {std::string{cause_labels.at(index_of(source.main_cause))}, format_count(source.jobs),
                    format_energy(source.wasted_joules), percent(share_of(source.wasted_joules, source.joules)),
                    percent(share), render_gauge(share, {})});
    }
    return html_table(columns, rows);
}

std::string people_note(const ProjectReport& project) {
    if (project.jobs_with_people == 0) return " Users and jobs are not named in this report.";
    if (project.jobs_with_people == project.total.jobs) return "";
    return fmt::format(" Users and jobs are named for only {} of its {}.", format_count(project.jobs_with_people),
                       counted(project.total.jobs, "job"));
}

}  // namespace

std::string comparison_section(const ProjectReports& reports, const ProjectReport& project) {
    constexpr std::string_view heading = "Beside the cluster";
    if (!reports.cluster_total) {
        return section(heading, element("p", "note", "Unknown: only these jobs' records were read."));
    }
    const Tally& cluster = *reports.cluster_total;
    const std::string tables =
        size_table(project.total, cluster) + efficiency_table(project.total, cluster, reports.site);
    return section(heading,
                   element("div", "grid", tables) +
                       element("p", "note",
                               "The cluster is all its jobs in the period, this project's too, without idle nodes. "
                               "Each bar is the project, and its mark the cluster."));
}

std::string waste_section(const ProjectReport& project) {
    const Tally& total = project.total;
    constexpr std::string_view heading = "Largest sources of waste, estimated";
    if (total.wasted_joules.amount <= 0) {
        const char* reason = total.wasted_joules.value() ? "None was found." : "Unknown: no job could be judged.";
        return section(heading, element("p", "note", reason));
    }
    std::string tables = cause_table(total) + partition_table(project);
    if (!project.waste_by_user.empty()) {
        tables += titled("By user", people_table(project.waste_by_user, total, false));
        tables += titled("By job name or array", people_table(project.waste_by_job, total, true));
    }
    return section(heading, element("div", "grid", tables) +
                                element("p", "note", "Shares are of the project's waste." + people_note(project)));
}

}  // namespace sjoule
