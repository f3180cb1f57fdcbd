#include <fmt/core.h>

#include "core/model/quantities.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

constexpr std::size_t longest_name = 32;

std::string label_of(const UsageGroup& group, Grouping grouping) {
    if (!group.name) return "(unknown)";
    return grouping == Grouping::hour ? fmt::format("{:0>2}:00", clipped(*group.name, longest_name))
                                      : clipped(*group.name, longest_name);
}

std::vector<TextColumn> usage_columns(const UsageReport& report) {
    std::vector<TextColumn> columns{{std::string{name_of(report.grouping)}, false, {}}};
    for (const UsageGroup& group : report.groups) columns[0].cells.push_back(label_of(group, report.grouping));
    columns[0].cells.emplace_back("total");
    const auto add = [&](std::string heading, auto&& cell_of) {
        TextColumn& column = columns.emplace_back(TextColumn{std::move(heading), true, {}});
        for (const UsageGroup& group : report.groups) column.cells.push_back(cell_of(group.tally));
        column.cells.push_back(cell_of(report.total));
    };
    const SiteSettings& site = report.site;
    add("jobs", [](const Tally& tally) { return format_count(tally.jobs); });
    add("core-h", [](const Tally& tally) { return format_amount(tally.core_hours.value()); });
    if (report.total.gpu_hours.amount > 0) {
        add("GPU-h", [](const Tally& tally) { return format_amount(tally.gpu_hours.value()); });
    }
    add("kWh", [&](const Tally& tally) { return marked(tally, format_amount(tally.kwh())); });
    add("kgCO2e", [&](const Tally& tally) {
        const Real grams = carbon_grams(tally, site);
        return grams ? marked(tally, format_amount(*grams / 1000)) : "";
    });
    add("wasted", [](const Tally& tally) {
        const Sum& wasted = tally.wasted_joules;
        return wasted.value() ? '~' + format_amount(wasted.amount / joules_per_kwh) : "";
    });
    add(site.currency.empty() ? "cost" : clipped(site.currency, 8),
        [&](const Tally& tally) { return marked(tally, format_money(cost_of(tally, site))); });
    add("CPU", [](const Tally& tally) { return format_percent(tally.cpu_efficiency.value()); });
    add("mem", [](const Tally& tally) { return format_percent(tally.memory_efficiency.value()); });
    add("W/GPU", [](const Tally& tally) {
        return tally.gpu_watts.value() ? fmt::format("{:.0f}", *tally.gpu_watts.value()) : "";
    });
    add(fmt::format("<{:g}W", site.gpu_threshold_watts),
        [](const Tally& tally) { return format_percent(tally.gpu_under_threshold.value()); });
    return columns;
}

std::string usage_key(const UsageReport& report, const TextTable& table) {
    std::string text = table.has("wasted") ? "Waste is in kWh. " : "";
    if (table.has("CPU") || table.has("mem")) text += "CPU and mem are how much was used of what was held. ";
    if (table.has("wasted") || report.total.weakest_quality() == Quality::estimated)
        text += "~ is an estimate, in whole or in part. ";
    std::int64_t jobs_in_rows = 0;
    for (const UsageGroup& group : report.groups) jobs_in_rows += group.tally.jobs;
    if (jobs_in_rows > report.total.jobs) text += "A job counts in each row it ran in, and once in the total.";
    return text;
}

}  // namespace

std::string render_usage(const UsageReport& report, TextStyle style) {
    const std::string_view grouping = name_of(report.grouping);
    TextPage page{style};
    page.heading({fmt::format("Usage by {}", grouping), format_period(report.covers)});
    if (!report.selection.empty()) page.row("", report.selection, 0);
    page.new_section();
    if (report.groups.empty()) {
        page.line("No job ran that matches. Try a longer period or fewer filters.");
        return page.text();
    }
    TextTable table{usage_columns(report)};
    table.narrow(grouping, 16);
    page.heading({table.heading_line()});
    for (std::size_t row = 0; row < report.groups.size(); ++row) page.line(table.line(row));
    page.heading({table.line(report.groups.size())});

    page.new_section();
    const auto note = [&](std::string_view label, const std::string& text) {
        if (!text.empty()) page.row(label, text);
    };
    note("Energy", describe_quality(report.total));
    note("Scope", describe_scope(report.total));
    note("Carbon", describe_carbon(report.total, report.site));
    note("Waste", describe_waste(report.total));
    note("GPUs", describe_gpu_meters(report.total, report.site));
    note("Missing", describe_gaps(report.total));
    note("Key", usage_key(report, table));
    return page.text();
}

}  // namespace sjoule
