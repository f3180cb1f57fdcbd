#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "output/html/project_html.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/figures.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

constexpr std::array<std::string_view, waste_cause_names.size()> cause_labels{"Idle CPUs", "Idle GPUs", "Failed jobs"};

Html name_cell(const Text& name) {
    constexpr std::size_t longest = 48;
    return name ? element("span", "name", clipped(*name, longest)) : "";
}

Html titled(std::string_view title, const Html& table) {
    return element("section", "wide", element("h3", "", title) + table);
}

bool has_gpus(const Tally& tally) { return tally.gpu_hours.amount > 0 || tally.gpu_watts.value(); }

Html size_table(const Tally& own, const Tally& cluster) {
    HtmlRows rows;
    const auto add = [&](const char* label, Real part, Real whole, auto&& format) {
        rows.push_back({label, format(part), format(whole), format_percent(share_of(part, whole))});
    };
    const auto count = [](Real jobs) { return format_count(std::llround(*jobs)); };
    add("Jobs", static_cast<double>(own.jobs), static_cast<double>(cluster.jobs), count);
    add("Core-hours", own.core_hours.value(), cluster.core_hours.value(), format_amount);
    if (has_gpus(own)) add("GPU-hours", own.gpu_hours.value(), cluster.gpu_hours.value(), format_amount);
    add("Energy, kWh", own.kwh(), cluster.kwh(), format_amount);
    for (auto [column, tally] : {std::pair{1U, &own}, std::pair{2U, &cluster}}) {
        if (tally->weakest_quality() == Quality::estimated) rows.back()[column] = "~" + rows.back()[column];
    }
    return html_table({text_column("Use"), "Project", "Cluster", "Share"}, rows);
}

Html efficiency_table(const Tally& own, const Tally& cluster, const SiteSettings& site) {
    HtmlRows rows;
    const auto add = [&](Html label, Real ours, Real theirs) {
        rows.push_back({std::move(label), format_percent(ours), format_percent(theirs), render_gauge(ours, theirs)});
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
        add(format_html("GPU-hours under {:g}&nbsp;W", site.gpu_threshold_watts), own.gpu_under_threshold.value(),
            cluster.gpu_under_threshold.value());
    }
    add("Waste, estimated", own.wasted_share(), cluster.wasted_share());
    return html_table({text_column("Efficiency"), "Project", "Cluster", ""}, rows);
}

HtmlRow waste_cells(Html label, double joules, const Tally& total) {
    const Real share = share_of(joules, total.wasted_joules.amount);
    return {std::move(label), format_energy(joules), format_percent(share), render_gauge(share, {})};
}

Html cause_table(const Tally& total) {
    std::array<std::size_t, cause_labels.size()> causes{0, 1, 2};
    const auto& joules = total.wasted_joules_by_cause;
    std::stable_sort(causes.begin(), causes.end(), [&](auto a, auto b) { return joules.at(a) > joules.at(b); });
    HtmlRows rows;
    for (const std::size_t cause : causes) {
        if (joules.at(cause) <= 0) continue;
        rows.push_back(waste_cells(cause_labels.at(cause), joules.at(cause), total));
    }
    return html_table({text_column("Cause"), "Wasted", "Share", ""}, rows);
}

Html partition_table(const ProjectReport& project) {
    HtmlRows rows;
    for (const WasteSource& source : project.waste_by_partition) {
        rows.push_back(waste_cells(name_cell(source.name), source.wasted_joules, project.total));
    }
    return html_table({text_column("Partition"), "Wasted", "Share", ""}, rows);
}

Html people_table(const std::vector<WasteSource>& sources, const Tally& total, bool of_jobs) {
    std::vector<HtmlColumn> columns{text_column("User")};
    if (of_jobs) columns = {text_column("Job name"), text_column("User"), text_column("Worst job")};
    columns.insert(columns.end(), {text_column("Main cause"), "Jobs", "Wasted", "Of own energy", "Share", ""});
    HtmlRows rows;
    for (const WasteSource& source : sources) {
        auto& row = rows.emplace_back(HtmlRow{name_cell(source.name)});
        if (of_jobs) row.insert(row.end(), {name_cell(source.user), source.worst_job.value_or("")});
        const Real share = share_of(source.wasted_joules, total.wasted_joules.amount);
        row.insert(row.end(),
                   {cause_labels.at(index_of(source.main_cause)), format_count(source.jobs),
                    format_energy(source.wasted_joules), format_percent(share_of(source.wasted_joules, source.joules)),
                    format_percent(share), render_gauge(share, {})});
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

Html comparison_section(const ProjectReports& reports, const ProjectReport& project) {
    constexpr std::string_view heading = "Beside the cluster";
    if (!reports.cluster_total) {
        return section(heading, note("Unknown: only these jobs' records were read."));
    }
    const Tally& cluster = *reports.cluster_total;
    const Html tables = size_table(project.total, cluster) + efficiency_table(project.total, cluster, reports.site);
    return section(heading,
                   element("div", "grid", tables) +
                       note("The cluster is all its jobs in the period, this project's too, without idle nodes. "
                            "Each bar is the project, and its mark the cluster."));
}

Html waste_section(const ProjectReport& project) {
    const Tally& total = project.total;
    constexpr std::string_view heading = "Largest sources of waste, estimated";
    if (total.wasted_joules.amount <= 0) {
        const char* reason = total.wasted_joules.value() ? "None was found." : "Unknown: no job could be judged.";
        return section(heading, note(reason));
    }
    Html tables = cause_table(total) + partition_table(project);
    if (!project.waste_by_user.empty()) {
        tables += titled("By user", people_table(project.waste_by_user, total, false));
        tables += titled("By job name or array", people_table(project.waste_by_job, total, true));
    }
    return section(heading,
                   element("div", "grid", tables) + note("Shares are of the project's waste." + people_note(project)));
}

}  // namespace sjoule
