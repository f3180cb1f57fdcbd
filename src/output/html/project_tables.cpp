#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/html/project_html.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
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

const char* own_heading(const ProjectReport& project) { return project.is_whole() ? "Project" : "These jobs"; }

Html size_table(const ProjectReport& project, const Tally& cluster) {
    const Tally& own = project.total;
    HtmlRows rows;
    const auto add = [&](const char* label, const std::string& ours, const std::string& theirs, Real share) {
        const bool is_rough = share && (ours.starts_with('>') || theirs.starts_with('>'));
        rows.push_back({label, ours, theirs, (is_rough ? "~" : "") + format_percent(share)});
    };
    const auto add_hours = [&](const char* label, Sum Tally::* hours) {
        add(label, format_hours(own, own.*hours), format_hours(cluster, cluster.*hours),
            share_of((own.*hours).value(), (cluster.*hours).value()));
    };
    add("Jobs", format_count(own.jobs), format_count(cluster.jobs),
        share_of(static_cast<double>(own.jobs), static_cast<double>(cluster.jobs)));
    add_hours("Core-hours", &Tally::core_hours);
    if (has_gpus(own)) add_hours("GPU-hours", &Tally::gpu_hours);
    add("Energy, kWh", marked(own, format_amount(own.kwh())), marked(cluster, format_amount(cluster.kwh())),
        share_of(own.kwh(), cluster.kwh()));
    return html_table({text_column("Use"), own_heading(project), "Cluster", "Share"}, rows);
}

// It adds the ratios that it shows to `shown`.
Html efficiency_table(const ProjectReport& project, const Tally& cluster, const SiteSettings& site,
                      std::vector<Ratio>& shown) {
    const Tally& own = project.total;
    HtmlRows rows;
    const auto add = [&](Html label, Ratio (*ratio_of)(const Tally&)) {
        const Ratio ours = ratio_of(own);
        const Ratio theirs = ratio_of(cluster);
        shown.insert(shown.end(), {ours, theirs});
        rows.push_back(
            {std::move(label), format_ratio(ours), format_ratio(theirs), render_gauge(ours.shown(), theirs.shown())});
    };
    add("CPU efficiency", cpu_use);
    add("Memory efficiency", memory_use);
    if (has_gpus(own)) {
        add("GPU use", gpu_use);
        const Ratio ours = watts_per_gpu(own);
        const Ratio theirs = watts_per_gpu(cluster);
        const double top = 1.25 * std::max(ours.shown().value_or(0), theirs.shown().value_or(0));
        const auto watts = [](const Ratio& ratio) {
            return ratio.shown() ? fmt::format("{:.0f}{}", *ratio.value, basis_mark(ratio)) : "";
        };
        rows.push_back({"Watts per GPU", watts(ours), watts(theirs),
                        render_gauge(share_of(ours.shown(), top), share_of(theirs.shown(), top))});
        add(format_html("GPU-hours under {:g}&nbsp;W", site.gpu_threshold_watts), gpu_hours_under_threshold);
    }
    add("Waste, estimated", wasted_share);
    return html_table({text_column("Efficiency"), own_heading(project), "Cluster", ""}, rows);
}

// The report's other energies are in kWh too.
std::string wasted_kwh(double joules) { return format_energy(joules, common_energy_unit(joules_per_kwh)); }

HtmlRow waste_cells(Html label, double joules, const Tally& total) {
    const Real share = share_of(joules, total.wasted_joules.amount);
    return {std::move(label), wasted_kwh(joules), format_percent(share), render_gauge(share, {})};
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

Ratio share_wasted_by(const WasteSource& source) {
    return wasted_share(source.wasted_joules, source.judged_joules, source.joules);
}

Html people_table(const std::vector<WasteSource>& sources, const Tally& total, bool of_jobs,
                  const LinkToJob& to_job = {}) {
    std::vector<HtmlColumn> columns{text_column("User")};
    if (of_jobs) columns = {text_column("Job name"), text_column("User"), text_column("Worst job")};
    columns.insert(columns.end(), {text_column("Main cause"), "Jobs", "Wasted", "Of own energy", "Share", ""});
    HtmlRows rows;
    for (const WasteSource& source : sources) {
        auto& row = rows.emplace_back(HtmlRow{name_cell(source.name)});
        const std::string worst = source.worst_job.value_or("");
        if (of_jobs)
            row.insert(row.end(), {name_cell(source.user), to_job ? to_job(worst, source.worst_attempt) : worst});
        const Real share = share_of(source.wasted_joules, total.wasted_joules.amount);
        row.insert(row.end(), {cause_labels.at(index_of(source.main_cause)), format_count(source.jobs),
                               wasted_kwh(source.wasted_joules), format_ratio(share_wasted_by(source)),
                               format_percent(share), render_gauge(share, {})});
    }
    return html_table(columns, rows);
}

std::string people_note(const ProjectReport& project) {
    if (project.jobs_with_people == 0) return " Users and jobs are not named in this report.";
    if (project.jobs_with_people == project.total.jobs) return "";
    return fmt::format(" Users and jobs are named for only {} of the {}.", format_count(project.jobs_with_people),
                       counted(project.total.jobs, "job"));
}

}  // namespace

Html comparison_section(const ProjectReports& reports, const ProjectReport& project) {
    constexpr std::string_view heading = "Beside the cluster";
    if (!reports.cluster_total) {
        return section(heading, note("Unknown: only these jobs' records were read."));
    }
    const Tally& cluster = *reports.cluster_total;
    std::vector<Ratio> ratios;
    const Html tables = size_table(project, cluster) + efficiency_table(project, cluster, reports.site, ratios);
    return section(heading,
                   element("div", "grid", tables) +
                       note(fmt::format("The cluster is all its jobs in the period, these too, without idle nodes. "
                                        "Each bar shows {}, and its mark the cluster. {}",
                                        project.is_whole() ? "the project" : "these jobs", ratio_key(ratios))));
}

Html waste_section(const ProjectReport& project, const LinkToJob& to_job) {
    const Tally& total = project.total;
    constexpr std::string_view heading = "Largest sources of waste, estimated";
    if (total.wasted_joules.amount <= 0) {
        const char* reason = total.wasted_joules.value() ? "None was found." : "Unknown: no job could be judged.";
        return section(heading, note(reason));
    }
    Html tables = cause_table(total) + partition_table(project);
    if (!project.waste_by_user.empty()) {
        tables += titled("By user", people_table(project.waste_by_user, total, false));
        tables += titled("By job name or array", people_table(project.waste_by_job, total, true, to_job));
    }
    std::vector<Ratio> ratios = to_vector(project.waste_by_user, share_wasted_by);
    for (const WasteSource& source : project.waste_by_job) ratios.push_back(share_wasted_by(source));
    std::string text = project.is_whole() ? "Shares are of the project's waste." : "Shares are of these jobs' waste.";
    text += people_note(project);
    add_sentence(text, ratio_key(ratios));
    return section(heading, element("div", "grid", tables) + note(text));
}

}  // namespace sjoule
