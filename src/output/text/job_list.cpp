#include <fmt/format.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

constexpr std::size_t longest_text = 24;
constexpr std::size_t indent = 12;
constexpr std::array<std::string_view, task_figure_names.size()> figure_labels{
    "elapsed", "energy", "CPU", "memory", "GPU", "GPU peak", "per GPU", "GPU mem"};

std::string format_figure(const ArraySummary& array, TaskFigure figure, double value, const Unit& energy_unit) {
    if (figure == TaskFigure::elapsed_seconds) return format_duration(value);
    if (figure == TaskFigure::joules) return format_marked_energy(value, array.tally.weakest_quality(), energy_unit);
    if (figure == TaskFigure::gpu_mean_watts) return fmt::format("{:.0f} W", value);
    if (figure == TaskFigure::peak_bytes || figure == TaskFigure::gpu_memory_peak_bytes) return byte_unit(value)(value);
    return format_percent(value);
}

std::string describe_spread(const ArraySummary& array, TaskFigure figure, const Spread& spread, const Unit& unit) {
    const auto text = [&](double value) { return format_figure(array, figure, value, unit); };
    const std::string least = text(spread.least);
    std::string all = least == text(spread.most)
                          ? least + " each"
                          : fmt::format("{} to {}, median {}", least, text(spread.most), text(spread.median));
    if (spread.tasks >= array.ended_tasks) return all;
    return fmt::format("{} (from {} of {} tasks)", all, format_count(spread.tasks), format_count(array.ended_tasks));
}

std::string with_the_rest(const std::vector<std::string>& named, std::int64_t count) {
    const std::int64_t rest = count - std::ssize(named);
    if (named.empty()) return format_count(count);
    return fmt::format("{}{}", fmt::join(named, ", "), rest > 0 ? " and " + format_count(rest) + " more" : "");
}

std::string describe_states(const ArraySummary& array) {
    const auto states = to_vector(array.states, [](const StateCount& count) {
        return format_count(count.tasks) + ' ' + clipped(text_of(count.state).value_or("of unknown state"), 20);
    });
    std::string text = fmt::format("{}", fmt::join(states, ", "));
    if (array.earlier_attempts > 0) text += "; " + counted(array.earlier_attempts, "earlier attempt");
    if (const Sum& joules = array.tally.joules; joules.jobs > 0 && array.tally.jobs_without(joules) > 0) {
        text += "; energy is unknown for " + format_count(array.tally.jobs_without(joules));
    }
    if (const Real coverage = array.tally.coverage.value(); coverage.value_or(1) < full_coverage)
        text += "; " + format_percent(coverage) + " of their node time had readings";
    return text;
}

// Indented lines with its states, spreads, outliers and failures.
void describe_array(TextPage& page, const ArraySummary& array, const Unit& unit) {
    const auto row = [&](std::string_view title, const std::string& text) {
        page.row(fmt::format("  {}", title), text, indent);
    };
    row("tasks", describe_states(array));
    for (const auto& [title, text] : describe_spreads(array, unit)) row(title, text);
    std::string_view label = "outliers";
    for (const Outlier& outlier : array.outliers)
        row(std::exchange(label, ""), outlier.id + ": " + describe_outlier(array, outlier, unit));
    if (const auto rest = array.outlier_count - std::ssize(array.outliers); rest > 0) {
        row("", "and " + format_count(rest) + " more");
    }
    if (array.failed_count > 0) row("failed", with_the_rest(array.failed, array.failed_count));
}

std::string shown(const Text& text) { return clipped(text.value_or(""), longest_text); }

// The year, if the rows share one, and the offsets that their times are shown in.
struct Clock {
    std::string year;
    TimeZone zone;
};

Clock clock_of(const JobList& list, const TimeZone& zone) {
    Period starts;
    for (const JobRow& row : list.rows) {
        if (row.start) extend(starts, {*row.start, *row.start});
    }
    if (!starts.since) return {};
    const auto year = [&](WallTime time) { return format_local_time(time, zone).substr(0, 4); };
    return {year(*starts.since) == year(*starts.until - 1ms) ? year(*starts.since) : "",
            report_period({}, starts, zone).zone};
}

TextTable job_list_table(const JobList& list, const Clock& clock, const Unit& unit) {
    Columns columns{list.rows};
    columns.add("job", false, [](const JobRow& row) { return clipped(row.id, longest_text); });
    if (list.several_clusters) columns.add("cluster", false, [](const JobRow& row) { return shown(row.cluster); });
    columns.add("name", false, [](const JobRow& row) { return shown(row.name); });
    columns.add("user", false, [](const JobRow& row) { return shown(row.user); });
    columns.add("state", false, [](const JobRow& row) { return shown(text_of(row.state)); });
    columns.add("start", false, [&](const JobRow& row) {
        return row.start ? format_local_time(*row.start, clock.zone).substr(clock.year.empty() ? 0 : 5) : "";
    });
    columns.add("elapsed", true, [](const JobRow& row) { return format_elapsed(row.elapsed_seconds); });
    columns.add("energy", true, [&](const JobRow& row) {
        return lower_bound_if(row.partly_read, format_marked_energy(row.joules, row.quality, unit));
    });
    columns.add("waste", true, [&](const JobRow& row) {
        return lower_bound_if(row.partly_judged, format_marked_energy(row.wasted_joules, Quality::estimated, unit));
    });
    const std::string currency = list.currency.empty() ? "cost" : clipped(list.currency, 8);
    columns.add(currency.c_str(), true, [&](const JobRow& row) {
        Real cost = list.prices_vary ? row.cost : std::nullopt;
        if (!list.prices_vary && row.joules && list.price_per_kwh)
            cost = *row.joules / joules_per_kwh * *list.price_per_kwh;
        if (!cost) return std::string{};
        return lower_bound_if(row.partly_read || (list.prices_vary && row.lacks_some_cost),
                              (row.quality == Quality::estimated ? "~" : "") + format_money(cost));
    });
    columns.add("CO2e", true, [&](const JobRow& row) {
        if (!row.carbon_grams) return std::string{};
        const std::string grams = format_grams(*row.carbon_grams * list.pue);
        return lower_bound_if(row.lacks_some_carbon, (row.quality == Quality::estimated ? "~" : "") + grams);
    });
    columns.add("CPU", true, [](const JobRow& row) { return format_ratio(row.cpu()); });
    columns.add("mem", true, [](const JobRow& row) { return format_ratio(row.memory()); });
    columns.add("GPU", true, [](const JobRow& row) { return format_ratio(row.gpu()); });
    return columns.take_table();
}

// Gives what the columns that it removes had to say.
std::vector<std::string> make_fit(TextTable& table) {
    std::vector<std::string> shared;
    for (const char* heading : {"user", "name", "state"}) {
        if (table.fits()) break;
        if (const Text same = table.remove_if_same(heading)) shared.push_back(fmt::format("{} {}", heading, *same));
    }
    table.narrow("name", 10);
    table.drop_last_word_to_fit("start");
    return shared;
}

std::string job_key(const JobList& list, const Clock& clock, const TextTable& table) {
    const auto any = [&](auto&& holds) { return std::ranges::any_of(list.rows, holds); };
    const auto is_shown = [&](Quality quality) {
        return any([&](const JobRow& row) { return row.quality == quality; }) ||
               std::ranges::any_of(list.arrays,
                                   [&](const ArraySummary& array) { return array.tally.weakest_quality() == quality; });
    };
    std::vector<std::string> pieces;
    if (table.has("waste") || is_shown(Quality::estimated)) {
        pieces.emplace_back("~ is an estimate, in whole or in part.");
    }
    if (any([](const JobRow& row) { return row.partly_read || row.partly_judged; }) ||
        (jobs_without_price(list.total, list.site()) > 0 && list.total.price.jobs > 0)) {
        pieces.emplace_back(any([](const JobRow& row) { return row.maybe_without_gpus; })
                                ? "> is a lower bound, because GPUs or other figures may be missing."
                                : "> is a lower bound, because some figures are missing.");
    }
    if (any([](const JobRow& row) { return row.partly_read && row.cpu().value; }))
        pieces.emplace_back("Such a job's percentages may be for only some of its nodes.");
    if (is_shown(Quality::accounting)) {
        pieces.emplace_back("* is Slurm's figure.");
        if (any([](const JobRow& row) { return row.maybe_shared; })) {
            pieces.emplace_back("It is that of whole nodes of unknown size, which other jobs may have shared.");
        }
    }
    if (std::string key = ratio_key(ratios_in(list.rows)); !key.empty()) pieces.push_back(std::move(key));
    if (any([](const JobRow& row) { return row.id.ends_with('*'); })) {
        pieces.emplace_back("An array's row is the sum of its tasks.");
    }
    if (table.has("start")) {
        pieces.push_back(
            fmt::format("Times are {}{}.", format_offsets(clock.zone), clock.year.empty() ? "" : ", in " + clock.year));
    }
    return fmt::format("{}", fmt::join(pieces, " "));
}

std::string describe_rest(const JobList& list) {
    constexpr std::array<std::string_view, order_names.size()> which{"earlier", "smaller in energy, or unknown",
                                                                     "smaller in waste, or unknown"};
    return fmt::format("{} not shown: {}.", counted(list.more_rows, "row"), which.at(index_of(list.order)));
}

// With --arrays, the total is of the rows that are shown.
bool total_has_unshown_jobs(const JobList& list) {
    if (list.more_rows == 0 || !list.arrays_folded) return list.more_rows > 0;
    std::int64_t shown_jobs = 0;
    for (const JobRow& row : list.rows)
        shown_jobs += row.array ? list.arrays.at(static_cast<std::size_t>(*row.array)).tally.jobs : 1;
    return list.total.jobs > shown_jobs;
}

// "12 jobs, 3.20 core-hours, ~41.2 Wh, 8.1 g CO2e."
std::string describe_total(const JobList& list) {
    const Tally& total = list.total;
    const SiteSettings site = list.site();
    std::vector<std::string> pieces{counted(total.jobs, "job") +
                                    (total_has_unshown_jobs(list) ? " with those not shown" : "")};
    const auto add = [&](const std::string& figure, const std::string& after) {
        if (!figure.empty()) pieces.push_back(figure + after);
    };
    const Unit unit = common_energy_unit(total.joules.amount);
    add(format_hours(total, total.core_hours), " core-hours");
    if (total.gpu_hours.amount > 0) add(format_hours(total, total.gpu_hours), " GPU-hours");
    add(energy_cell(total, unit), "");
    add(marked_waste(total, format_energy(total.wasted_joules.value(), unit)), " of waste");
    add(carbon_cell(total, site), " CO2e");
    add(cost_cell(total, site), list.currency.empty() ? " in cost" : " " + clipped(list.currency, 8));
    return fmt::format("{}.", fmt::join(pieces, ", "));
}

// The row of a lone task says all there is.
bool has_details(const ArraySummary& array) { return array.tasks + array.earlier_attempts > 1; }

void describe_arrays(TextPage& page, const JobList& list, const Unit& unit) {
    for (const ArraySummary& array : list.arrays) {
        if (!has_details(array)) continue;
        page.new_section();
        page.heading({fmt::format("Array {}", array.number), shown(array.name), shown(array.user),
                      list.several_clusters && array.cluster ? "cluster " + shown(array.cluster) : ""});
        describe_array(page, array, unit);
    }
}

}  // namespace

std::vector<std::pair<std::string_view, std::string>> describe_spreads(const ArraySummary& array, const Unit& unit) {
    std::vector<std::pair<std::string_view, std::string>> lines;
    for (std::size_t i = 0; i < array.spreads.size() && array.ended_tasks > 1; ++i) {
        if (const auto& spread = array.spreads.at(i))
            lines.emplace_back(figure_labels.at(i), describe_spread(array, static_cast<TaskFigure>(i), *spread, unit));
    }
    return lines;
}

std::string describe_outlier(const ArraySummary& array, const Outlier& outlier, const Unit& unit) {
    return fmt::format("{} {}", figure_labels.at(index_of(outlier.figure)),
                       format_figure(array, outlier.figure, outlier.value, unit));
}

std::vector<Ratio> ratios_in(const std::vector<JobRow>& rows) {
    std::vector<Ratio> ratios;
    for (const JobRow& row : rows) {
        for (const Ratio& ratio : {row.cpu(), row.memory(), row.gpu()}) {
            if (ratio.value && (ratio.at_most || ratio.basis < 1)) ratios.push_back(ratio);
        }
    }
    return ratios;
}

Unit energy_unit_of(const std::vector<JobRow>& rows) {
    double largest = 0;
    for (const JobRow& row : rows) largest = std::max(largest, row.joules.value_or(0));
    return common_energy_unit(largest);
}

std::string render_job_list(const JobList& list, TextStyle style, const TimeZone& zone) {
    if (list.rows.empty()) return "No job that you may see matches. Try a longer period or fewer filters.\n";
    const Clock clock = clock_of(list, zone);
    const Unit unit = energy_unit_of(list.rows);
    TextTable table = job_list_table(list, clock, unit);
    const auto shared = make_fit(table);

    TextPage page{style};
    page.heading({table.heading_line()});
    for (std::size_t row = 0; row < list.rows.size(); ++row) {
        page.line(table.line(row));
        const Count place = list.rows[row].array;
        if (!list.arrays_folded || !place) continue;
        const ArraySummary& array = list.arrays.at(static_cast<std::size_t>(*place));
        if (has_details(array)) describe_array(page, array, unit);
    }
    if (!list.arrays_folded) describe_arrays(page, list, unit);

    page.new_section();
    if (list.more_rows > 0) page.row("More", describe_rest(list));
    if (!shared.empty()) page.row("Each row", fmt::format("{}", fmt::join(shared, ", ")));
    if (const std::string key = job_key(list, clock, table); !key.empty()) page.row("Key", key);
    page.row("Total", describe_total(list));
    return page.text();
}

}  // namespace sjoule
