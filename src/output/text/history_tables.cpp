#include <fmt/format.h>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/history_text.hpp"
#include "output/text/row_writer.hpp"
#include "output/text/saving_totals.hpp"

namespace sjoule {
namespace {

Text waste_quality_of(const Tally& tally) {
    return tally.wasted_joules.value() ? Text{name_of(Quality::estimated)} : std::nullopt;
}

Real kwh_of(double joules, const Sum& part_of) {
    return part_of.value() ? Real{joules / joules_per_kwh} : std::nullopt;
}

void write_energy_parts(RowWriter& row, const Tally& tally) {
    for (std::size_t i = 0; i < quality_names.size(); ++i) {
        row.real(fmt::format("{}_kwh", quality_names.at(i)), kwh_of(tally.joules_by_quality.at(i), tally.joules));
    }
    constexpr std::array<const char*, scope_names.size() + 1> scopes{"node_kwh", "components_kwh", "unknown_scope_kwh"};
    for (std::size_t i = 0; i < scopes.size(); ++i) {
        row.real(scopes.at(i), kwh_of(tally.joules_by_scope.at(i), tally.joules));
    }
}

void write_completeness(RowWriter& row, const Tally& tally) {
    row.text("quality", text_of(tally.weakest_quality()));
    row.text("wasted_quality", waste_quality_of(tally));
    row.real("maybe_shared_kwh", kwh_of(tally.joules_maybe_shared, tally.joules));
    row.real("maybe_without_gpus_kwh", kwh_of(tally.joules_maybe_without_gpus, tally.joules));
    row.real("metered_gpu_hours", tally.metered_gpu_hours());
    row.cell("jobs_that_ran", tally.jobs_that_ran);
    row.cell("jobs_without_core_hours", tally.jobs_without(tally.core_hours));
    row.cell("jobs_without_gpu_hours", tally.jobs_without(tally.gpu_hours));
    row.cell("jobs_without_energy", tally.jobs_without(tally.joules));
    row.cell("jobs_without_cpu_efficiency", tally.jobs_without(tally.cpu_efficiency));
    row.cell("jobs_without_memory_efficiency", tally.jobs_without(tally.memory_efficiency));
    row.cell("jobs_without_waste", tally.jobs_without(tally.wasted_joules));
}

void write_carbon_cells(RowWriter& row, const Tally& tally, const SiteSettings& site) {
    row.real("carbon_grams", carbon_grams(tally, site));
    row.real("mean_intensity", tally.intensity.value());
    row.real("forecast_kwh", tally.intensity.jobs > 0 ? Real{tally.kwh_by_forecast} : std::nullopt);
    row.real("saved_grams", saved_grams(tally, site));
    row.real("embodied_grams", embodied_grams(tally, site));
    row.cell("jobs_without_carbon", tally.jobs_without(tally.intensity));
}

Real basis_if_known(const Ratio& ratio) { return ratio.value ? Real{ratio.basis} : std::nullopt; }

void write_coverage(RowWriter& row, const Tally& tally) {
    row.real("coverage", tally.coverage.value());
    row.text("energy_bound", tally.joules.value() && tally.is_short() ? Text{"lower"} : std::nullopt);
    row.real("cpu_efficiency_coverage", basis_if_known(cpu_use(tally)));
    row.real("memory_efficiency_coverage", basis_if_known(memory_use(tally)));
    row.real("gpu_utilization_coverage", basis_if_known(mean_gpu_use(tally)));
    row.real("gpu_mean_watts_coverage", basis_if_known(watts_per_gpu(tally)));
    row.real("waste_coverage", basis_if_known(wasted_share(tally)));
}

void write_gpu_peaks(RowWriter& row, const Tally& tally) {
    row.real("gpu_peak_utilization", peak_gpu_use(tally).value);
    row.real("gpu_peak_utilization_coverage", basis_if_known(peak_gpu_use(tally)));
    row.whole("gpu_memory_peak_bytes", real(tally.gpu_memory_peak_bytes));
}

Cell group_cell(const Text& name, Grouping grouping) {
    if (!name) return {};
    const auto hour = grouping == Grouping::hour ? parse_integer<std::int64_t>(*name) : std::nullopt;
    return hour ? Cell{*hour} : Cell{*name};
}

void write_spreads(RowWriter& row, const ArraySummary& array, std::size_t first, std::size_t end) {
    constexpr std::array parts{std::pair{"least", &Spread::least}, std::pair{"median", &Spread::median},
                               std::pair{"most", &Spread::most}};
    for (std::size_t i = first; i < end; ++i) {
        const auto& spread = array.spreads.at(i);
        const bool is_whole = i == index_of(TaskFigure::joules) || task_figure_names.at(i).ends_with("bytes");
        for (const auto& [prefix, part] : parts) {
            (row.*(is_whole ? &RowWriter::whole : &RowWriter::real))(
                fmt::format("{}_{}", prefix, task_figure_names.at(i)), spread ? Real{(*spread).*part} : std::nullopt);
        }
    }
}

void write_tasks(RowWriter& row, const ArraySummary& array) {
    const auto states = to_vector(array.states, [](const StateCount& count) {
        return fmt::format("{}={}", text_of(count.state).value_or("unknown"), count.tasks);
    });
    row.cell("tasks", array.tasks);
    row.cell("states", fmt::format("{}", fmt::join(states, " ")));
    row.cell("ended_tasks", array.ended_tasks);
    row.cell("failed_tasks", array.failed_count);
    row.cell("outlier_tasks", array.outlier_count);
    row.cell("earlier_attempts", array.earlier_attempts);
}

void write_array(RowWriter& row, const ArraySummary& array, const SiteSettings& prices) {
    const Tally& tally = array.tally;
    row.cell("array", std::to_string(array.number));
    row.text("name", array.name);
    row.text("user", array.user);
    row.text("account", array.account);
    row.text("start", array.start ? Text{format_timestamp(*array.start)} : std::nullopt);
    write_tasks(row, array);
    row.real("elapsed_seconds", array.elapsed_seconds);
    row.real("core_hours", tally.core_hours.value());
    row.real("gpu_hours", tally.gpu_hours.value());
    row.whole("joules", tally.joules.value());
    row.text("quality", text_of(tally.weakest_quality()));
    row.cell("attempts_without_energy", tally.jobs_without(tally.joules));
    row.whole("wasted_joules", tally.wasted_joules.value());
    row.text("wasted_quality", waste_quality_of(tally));
    row.real("cpu_efficiency", tally.cpu_efficiency.value());
    row.real("memory_efficiency", tally.memory_efficiency.value());
    row.real("gpu_utilization", tally.gpu_utilization.value());
    write_spreads(row, array, 0, first_gpu_figure);
    row.cell("outliers", fmt::format("{}", fmt::join(to_vector(array.outliers, &Outlier::id), " ")));
    row.cell("failed", fmt::format("{}", fmt::join(array.failed, " ")));
    row.text("cluster", array.cluster);
    write_coverage(row, tally);
    row.real("gpu_mean_watts", tally.gpu_watts.value());
    write_gpu_peaks(row, tally);
    write_spreads(row, array, first_gpu_figure, array.spreads.size());
    row.real("cost", cost_of(tally, prices));
    row.text("currency", currency_of(prices));
    row.real("cost_coverage", cost_coverage(tally, prices));
}

}  // namespace

Table usage_table(const UsageReport& report) {
    // Carrying each row's fraction of a joule to the next makes every grouping add up to the same whole number.
    double carried_joules = 0;
    return RowWriter::table(report.groups, [&](RowWriter& row, const UsageGroup& group) {
        const Tally& tally = group.tally;
        Real joules = tally.joules.value();
        if (joules) {
            carried_joules += *joules;
            joules = std::floor(carried_joules + 0.5);
            carried_joules -= *joules;
        }
        const Real cost = cost_of(tally, report.site);
        row.cell(std::string{name_of(report.grouping)}, group_cell(group.name, report.grouping));
        if (const auto second = report.second_grouping)
            row.cell(std::string{name_of(*second)}, group_cell(group.second_name, *second));
        row.cell("jobs", tally.jobs);
        row.real("core_hours", tally.core_hours.value());
        row.real("gpu_hours", tally.gpu_hours.value());
        row.whole("joules", joules);
        row.real("kwh", tally.kwh());
        write_energy_parts(row, tally);
        row.real("cost", cost);
        row.text("currency", currency_of(report.site));
        row.real("gpu_mean_watts", tally.gpu_watts.value());
        row.real("gpu_under_threshold_share", tally.gpu_under_threshold.value());
        row.real("cpu_efficiency", tally.cpu_efficiency.value());
        row.real("memory_efficiency", tally.memory_efficiency.value());
        row.real("wasted_kwh", kwh_of(tally.wasted_joules.amount, tally.wasted_joules));
        write_completeness(row, tally);
        write_carbon_cells(row, tally, report.site);
        write_coverage(row, tally);
        row.real("carbon_coverage", basis_if_known(mean_intensity(tally)));
        row.real("pue", tally.intensity.jobs > 0 ? Real{report.site.pue} : std::nullopt);
        row.real("wasted_share", wasted_share(tally).value);
        row.real("gpu_utilization", tally.gpu_utilization.value());
        write_gpu_peaks(row, tally);
        write_savings(row, tally.saving);
        row.real("cost_coverage", cost_coverage(tally, report.site));
    });
}

Table arrays_table(const JobList& list) {
    const SiteSettings prices = list.site();
    return RowWriter::table(list.arrays,
                            [&](RowWriter& row, const ArraySummary& array) { write_array(row, array, prices); });
}

}  // namespace sjoule
