#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/saving_totals.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

constexpr std::size_t longest_name = 32;

std::string label_of(const Text& name, Grouping grouping) {
    if (!name) return grouping == Grouping::tag ? "(no tag)" : "(unknown)";
    return grouping == Grouping::hour ? fmt::format("{:0>2}:00", clipped(*name, longest_name))
                                      : clipped(*name, longest_name);
}

std::vector<TextColumn> label_columns(const UsageReport& report) {
    std::vector<TextColumn> columns;
    const auto add = [&](Grouping grouping, Text UsageGroup::* name, const char* last) {
        TextColumn& column = columns.emplace_back(TextColumn{std::string{name_of(grouping)}, false, {}});
        for (const UsageGroup& group : report.groups) column.cells.push_back(label_of(group.*name, grouping));
        column.cells.emplace_back(last);
    };
    add(report.grouping, &UsageGroup::name, "total");
    if (report.second_grouping) add(*report.second_grouping, &UsageGroup::second_name, " ");
    return columns;
}

TextColumn usage_column(const UsageReport& report, std::string heading, auto&& cell_of) {
    TextColumn column{std::move(heading), true, {}};
    for (const UsageGroup& group : report.groups) column.cells.push_back(cell_of(group.tally));
    column.cells.push_back(cell_of(report.total));
    return column;
}

bool any_row(const UsageReport& report, auto&& holds) {
    return std::ranges::any_of(report.groups, holds, &UsageGroup::tally);
}

std::vector<TextColumn> amount_columns(const UsageReport& report) {
    std::vector<TextColumn> columns = label_columns(report);
    const auto add = [&](std::string heading, auto&& cell_of) {
        columns.push_back(usage_column(report, std::move(heading), cell_of));
    };
    const SiteSettings& site = report.site;
    add("jobs", [](const Tally& tally) { return format_count(tally.jobs); });
    add("core-h", [](const Tally& tally) { return format_hours(tally, tally.core_hours); });
    if (report.total.gpu_hours.amount > 0) {
        add("GPU-h", [](const Tally& tally) { return format_hours(tally, tally.gpu_hours); });
    }
    add("kWh", [&](const Tally& tally) { return marked(tally, format_amount(tally.kwh())); });
    if (any_row(report, [](const Tally& tally) { return tally.coverage.value().value_or(1) < 1 - 1e-6; }))
        add("coverage", [](const Tally& tally) { return format_percent(tally.coverage.value()); });
    add("kgCO2e", [&](const Tally& tally) {
        const Real grams = carbon_grams(tally, site);
        return grams ? marked_carbon(tally, format_amount(*grams / 1000)) : "";
    });
    add("wasted", [](const Tally& tally) {
        const Sum& wasted = tally.wasted_joules;
        return wasted.value() ? marked_waste(tally, format_amount(wasted.amount / joules_per_kwh)) : "";
    });
    add("saved", [](const Tally& tally) { return saved_kwh_cell(tally.saving); });
    add(site.currency.empty() ? "cost" : clipped(site.currency, 8),
        [&](const Tally& tally) { return cost_cell(tally, site); });
    return columns;
}

std::vector<TextColumn> ratio_columns(const UsageReport& report) {
    const auto shares = [&](std::string heading, Ratio (*ratio_of)(const Tally&)) {
        return usage_column(report, std::move(heading),
                            [&](const Tally& tally) { return format_ratio(ratio_of(tally)); });
    };
    const auto watts = [](const Tally& tally) {
        const Ratio ratio = watts_per_gpu(tally);
        return ratio.shown() ? fmt::format("{:.0f}{}", *ratio.value, basis_mark(ratio)) : "";
    };
    return {shares("CPU", cpu_use), shares("mem", memory_use), shares("GPU", gpu_use),
            usage_column(report, "W/GPU", watts),
            shares(fmt::format("<{:g}W", report.site.gpu_threshold_watts), gpu_hours_under_threshold)};
}

// The ratios get a table of their own if the page is too narrow for all.
std::vector<TextTable> usage_tables(const UsageReport& report) {
    const std::vector<TextColumn> amounts = amount_columns(report);
    std::vector<TextColumn> ratios = ratio_columns(report);
    std::vector<TextColumn> all = amounts;
    all.insert(all.end(), ratios.begin(), ratios.end());
    const auto narrowed = [&](std::vector<TextColumn> columns) {
        TextTable table{std::move(columns)};
        table.narrow(name_of(report.grouping), 16);
        if (report.second_grouping) table.narrow(name_of(*report.second_grouping), 16);
        return table;
    };
    TextTable whole = narrowed(std::move(all));
    if (whole.fits_tightly()) return {std::move(whole)};
    const auto is_blank = [](const TextColumn& column) {
        return std::ranges::all_of(column.cells, &std::string::empty);
    };
    if (std::ranges::all_of(ratios, is_blank)) return {std::move(whole)};
    ratios.insert(ratios.begin(), amounts.begin(), amounts.begin() + (report.second_grouping ? 2 : 1));
    return {narrowed(amounts), narrowed(std::move(ratios))};
}

std::string usage_key(const UsageReport& report, const std::vector<TextTable>& tables) {
    const auto has = [&](std::string_view heading) {
        return std::ranges::any_of(tables, [&](const TextTable& table) { return table.has(heading); });
    };
    const auto has_lower_bound = [&](const Tally& tally) {
        return (tally.joules.value() && tally.is_short()) || cost_cell(tally, report.site).starts_with('>') ||
               format_hours(tally, tally.core_hours).starts_with('>') ||
               (has("GPU-h") && format_hours(tally, tally.gpu_hours).starts_with('>')) ||
               (tally.intensity.value() && marked_carbon(tally, "1").starts_with('>')) ||
               (tally.wasted_joules.value() && marked_waste(tally, "1").starts_with('>'));
    };
    std::string text = has("wasted") ? "Waste is in kWh." : "";
    if (has("saved")) add_sentence(text, "Saved is the kWh that slowing saved, with its 95% confidence interval.");
    if (has("CPU") || has("mem")) add_sentence(text, "CPU and mem are how much was used of what was held.");
    if (has("wasted") || report.total.weakest_quality() == Quality::estimated)
        add_sentence(text, "~ is an estimate, in whole or in part.");
    if (has_lower_bound(report.total) || any_row(report, has_lower_bound)) add_sentence(text, "> is a lower bound.");
    std::vector<Ratio> ratios;
    const auto take_ratios = [&](const Tally& tally) {
        ratios.insert(ratios.end(), {cpu_use(tally), memory_use(tally), gpu_use(tally), watts_per_gpu(tally)});
    };
    take_ratios(report.total);
    std::int64_t jobs_in_rows = 0;
    for (const UsageGroup& group : report.groups) {
        take_ratios(group.tally);
        jobs_in_rows += group.tally.jobs;
    }
    add_sentence(text, ratio_key(ratios));
    if (jobs_in_rows > report.total.jobs)
        add_sentence(text, "A job counts in each row it ran in, and once in the total.");
    if (Groupings{report.grouping, report.second_grouping}.has(Grouping::node) && jobs_in_rows > report.total.jobs) {
        add_sentence(text,
                     "A job that only accounting knows is divided evenly between its nodes, and percentages are "
                     "those of whole jobs.");
    }
    return text;
}

}  // namespace

std::string render_usage(const UsageReport& report, TextStyle style) {
    std::string grouping{name_of(report.grouping)};
    if (report.second_grouping) (grouping += " and ") += name_of(*report.second_grouping);
    TextPage page{style};
    page.heading({fmt::format("Usage by {}", grouping), format_period(report.covers)});
    if (!report.selection.empty()) page.row("", report.selection, 0);
    page.new_section();
    if (report.groups.empty()) {
        page.line("No job ran that matches. Try a longer period or fewer filters.");
        return page.text();
    }
    const std::vector<TextTable> tables = usage_tables(report);
    for (const TextTable& table : tables) {
        page.heading({table.heading_line()});
        for (std::size_t row = 0; row < report.groups.size(); ++row) page.line(table.line(row));
        page.heading({table.line(report.groups.size())});
        page.new_section();
    }
    const auto note = [&](std::string_view label, const std::string& text) {
        if (!text.empty()) page.row(label, text);
    };
    note("Energy", describe_quality(report.total));
    note("Scope", describe_scope(report.total));
    note("Carbon", describe_carbon(report.total, report.site));
    note("Cost", describe_prices(report.total, report.site));
    note("Waste", describe_waste(report.total));
    note("Saving", describe_savings(report.total.saving));
    std::string gpus = describe_gpu_meters(report.total, report.site);
    add_sentence(gpus, describe_gpu_memory(report.total));
    note("GPUs", gpus);
    note("Missing", describe_gaps(report.total));
    note("Key", usage_key(report, tables));
    return page.text();
}

}  // namespace sjoule
