#include "output/text/workflow_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/text/advice_text.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/saving_totals.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_tasks_in_text = 100;

const char* task_heading(const Run& run) {
    if (run.engine == Engine::nextflow) return "process";
    return run.engine == Engine::snakemake ? "rule" : "name";
}

std::string task_label(const TaskRow& task) {
    if (task.name) return printable(*task.name);
    return task.engine ? "(unknown)" : "(others)";
}

// Nextflow's processes begin alike, with the names of their workflows, and differ at the end.
std::string clipped_at_start(const std::string& label, std::size_t most) {
    if (columns_of(label) <= most) return label;
    std::string_view rest = label;
    while (columns_of(rest) + 3 > most) rest.remove_prefix(first_character(rest).bytes);
    return "..." + std::string{rest};
}

std::string count_cell(Count count) { return count ? format_count(*count) : ""; }
std::string bytes_cell(Count bytes) { return bytes ? format_bytes(*bytes) : ""; }

std::string describe_jobs(const WorkflowReport& report) {
    const JobSums& sums = report.sums;
    std::vector<std::string> pieces{counted(sums.tally.jobs, "job")};
    if (sums.failed > 0) pieces.push_back(format_count(sums.failed) + " failed");
    if (report.retries > 0)
        pieces.push_back(format_count(*report.retries) + (report.retries == 1 ? " was a retry" : " were retries"));
    if (sums.cancelled > 0) pieces.push_back(format_count(sums.cancelled) + " cancelled");
    if (sums.unfinished > 0) pieces.push_back(format_count(sums.unfinished) + " running or waiting");
    std::string text = fmt::format("{}.", fmt::join(pieces, ", "));
    const Tally& tally = sums.tally;
    if (!tally.core_hours.value()) return text;
    text += " They held " + format_hours(tally, tally.core_hours) + " core-hours";
    if (tally.gpu_hours.amount > 0) text += " and " + format_hours(tally, tally.gpu_hours) + " GPU-hours";
    return text + '.';
}

std::string describe_run_waste(const WorkflowReport& report) {
    const Tally& tally = report.sums.tally;
    if (tally.wasted_joules.amount <= 0) return "";
    const Unit unit = common_energy_unit(tally.joules.amount);
    std::string text = marked_waste(tally, format_energy(tally.wasted_joules.amount, unit));
    const auto worst = std::ranges::max_element(
        report.tasks, {}, [](const TaskRow& task) { return task.sums.tally.wasted_joules.amount; });
    if (report.tasks.size() > 1) {
        text += fmt::format(", and {} wasted most, {} of that", task_label(*worst),
                            format_percent(worst->sums.tally.wasted_joules.amount / tally.wasted_joules.amount));
    }
    return text + ". " + describe_waste(tally);
}

std::string describe_load(const WorkflowReport& report) {
    const ServiceLoad& load = report.load;
    if (report.sums.tally.jobs_that_ran == 0) return "";
    std::string text = fmt::format("The level on Slurm is {}, with {}", name_of(load.slurm),
                                   counted(report.sums.tally.jobs_that_ran, "job"));
    if (load.steps > 0) text += " and " + counted(*load.steps, "step");
    if (!load.file_system) return text + ". File operations were not counted.";
    return text + fmt::format(". On shared file systems it is {}, with {}.", name_of(*load.file_system),
                              counted(load.shared_files.value_or(0), "file"));
}

void write_table(TextPage& page, std::vector<TextColumn> columns) {
    constexpr std::size_t least_label = 16;
    std::vector<std::string> labels = std::move(columns.front().cells);
    columns.front().cells.assign(labels.size(), " ");
    const std::size_t taken = TextTable{columns}.tight_width() - columns.front().heading.size();
    const std::size_t room = std::max(least_label, TextPage::width - std::min(taken, TextPage::width));
    columns.front().cells = to_vector(labels, [&](const std::string& label) { return clipped_at_start(label, room); });
    // Names that end alike get a line of their own.
    const std::vector<std::string> clipped_labels = columns.front().cells;
    const TextTable table{std::move(columns)};
    page.heading({table.heading_line()});
    for (std::size_t row = 0; row < labels.size(); ++row) {
        if (std::ranges::count(clipped_labels, clipped_labels[row]) > 1) page.line(labels[row]);
        page.line(table.line(row));
    }
}

}  // namespace

std::string title_of(const Run& run) { return (run.basis == RunBasis::tag ? "Tag " : "Run ") + printable(run.id); }

std::vector<std::string> subtitles_of(const WorkflowReport& report, const TimeZone& zone) {
    const Run& run = report.run;
    const JobSums& sums = report.sums;
    std::vector<std::string> pieces;
    if (run.user) pieces.push_back(clipped(*run.user, 32));
    if (run.tag && run.basis != RunBasis::tag) pieces.push_back("tag " + clipped(*run.tag, 60));
    if (sums.start) pieces.push_back("from " + format_zoned_time(*sums.start, zone));
    if (const Real seconds = sums.elapsed_seconds())
        pieces.push_back(fmt::format("for {}{}", format_duration(*seconds), sums.unfinished > 0 ? " so far" : ""));
    return pieces;
}

std::vector<Remark> remarks_on(const WorkflowReport& report) {
    const Tally& tally = report.sums.tally;
    const SiteSettings& site = report.site;
    std::string energy = energy_cell(tally, common_energy_unit(tally.joules.amount));
    if (!energy.empty()) energy += '.';
    add_sentence(energy, describe_quality(tally));
    std::string cost = cost_cell(tally, site);
    if (!cost.empty()) {
        if (!site.currency.empty()) (cost += ' ') += site.currency;
        cost += site.tariff ? "." : fmt::format(", {} for each kWh.", price_remark(tally, site));
    }
    add_sentence(cost, describe_prices(tally, site));
    std::string carbon = describe_carbon(tally, site);
    if (tally.intensity.value() && tally.weakest_quality() == Quality::estimated)
        add_sentence(carbon, "The carbon is an estimate, as the energy is.");
    const Real per_unit = report.sums.joules_per_unit();
    std::vector<Remark> remarks{
        {"Jobs", describe_jobs(report)},
        {"Energy", energy},
        {"Scope", describe_scope(tally)},
        {"Carbon", carbon},
        {"Cost", cost},
        {"Waste", describe_run_waste(report)},
        {"Saving", describe_savings(tally.saving)},
        {"Work", per_unit ? fmt::format("{} units, at {} J each in the jobs that reported them.",
                                        format_amount(report.sums.work_units), marked(tally, format_amount(per_unit)))
                          : ""},
        {"Load", describe_load(report)}};
    std::erase_if(remarks, [](const Remark& remark) { return remark.text.empty(); });
    return remarks;
}

std::string describe_concurrency(const Concurrency& concurrency) {
    if (concurrency.peak == 0) return "";
    return fmt::format("At most {} ran at once{}.", counted(concurrency.peak, "job"),
                       concurrency.mean ? fmt::format(", and {:.1f} on average", *concurrency.mean) : "");
}

std::vector<TitledColumns> task_tables(const WorkflowReport& report, std::size_t most_rows) {
    const std::span tasks{report.tasks.data(), std::min(report.tasks.size(), most_rows)};
    const Tally& total = report.sums.tally;
    // Most rules have a small part of the energy.
    const Unit unit = common_energy_unit(total.joules.amount / 100);
    std::vector<TitledColumns> tables;
    const auto add = [&](const char* heading, auto&& cell_of, bool numeric = true) {
        tables.back().columns.push_back({heading, numeric, to_vector(tasks, cell_of)});
    };
    const auto add_of_tally = [&](const char* heading, auto&& cell_of) {
        add(heading, [&](const TaskRow& task) { return cell_of(task.sums.tally); });
    };
    const auto begin_table = [&](const char* title) {
        tables.push_back({title, {}});
        add(task_heading(report.run), task_label, false);
    };
    begin_table("What they cost");
    add_of_tally("jobs", [](const Tally& tally) { return format_count(tally.jobs); });
    add("failed", [](const TaskRow& task) { return format_count(task.sums.failed); });
    add("retries", [](const TaskRow& task) { return count_cell(task.retries); });
    add_of_tally("energy", [&](const Tally& tally) { return energy_cell(tally, unit); });
    add_of_tally("waste", [&](const Tally& tally) {
        return marked_waste(tally, format_energy(tally.wasted_joules.value(), unit));
    });
    add_of_tally("CO2e", [&](const Tally& tally) { return carbon_cell(tally, report.site); });

    begin_table("What each job used");
    add("median", [](const TaskRow& task) { return format_elapsed(task.median_seconds); });
    add("longest", [](const TaskRow& task) { return format_elapsed(task.longest_seconds); });
    add("memory", [](const TaskRow& task) { return bytes_cell(task.peak_bytes); });
    add_of_tally("CPU", [](const Tally& tally) { return format_ratio(cpu_use(tally)); });
    add_of_tally("GPU", [](const Tally& tally) { return format_ratio(gpu_use(tally)); });
    add("on Slurm", [](const TaskRow& task) { return std::string{name_of(task.load.slurm)}; }, false);
    add("on files", [](const TaskRow& task) { return text_of(task.load.file_system).value_or(""); }, false);

    begin_table("What each job asked for, and should ask for");
    const auto change = [](const std::string& asked, const std::string& suggested) {
        return suggested.empty() || suggested == asked ? asked : (asked.empty() ? "?" : asked) + " -> " + suggested;
    };
    add("memory", [&](const TaskRow& task) {
        return change(bytes_cell(task.allocated_bytes), bytes_cell(task.suggested.memory_bytes));
    });
    add("time", [&](const TaskRow& task) {
        return change(format_elapsed(real(task.limit_seconds)), format_elapsed(real(task.suggested.time_seconds)));
    });
    add("CPUs", [&](const TaskRow& task) { return change(count_cell(task.cpus), count_cell(task.suggested.cpus)); });
    const auto is_blank = [](const TextColumn& column) {
        return std::ranges::all_of(column.cells, &std::string::empty);
    };
    if (std::ranges::all_of(tables.back().columns | std::views::drop(1), is_blank)) tables.pop_back();
    return tables;
}

std::vector<std::string> suggestion_notes(const WorkflowReport& report) {
    constexpr std::size_t most_named = 4;
    std::vector<std::string> notes;
    std::map<std::string, std::vector<std::string>> tasks_by_note;
    for (const TaskRow& task : report.tasks) {
        for (const std::string& note : task.suggested.notes) {
            auto& names = tasks_by_note[note];
            if (names.empty()) notes.push_back(note);
            names.push_back(clipped_at_start(task_label(task), 40));
        }
    }
    for (std::string& note : notes) {
        auto& names = tasks_by_note[note];
        const std::size_t count = names.size();
        if (count == report.tasks.size()) continue;
        names.resize(std::min(count, most_named));
        note = fmt::format("{}{}: {}", fmt::join(names, ", "),
                           count > most_named ? fmt::format(" and {} more", count - most_named) : "", note);
    }
    return notes;
}

std::string key_of(const WorkflowReport& report) {
    std::string text = marks_in(to_vector(report.tasks, [](const TaskRow& task) { return &task.sums.tally; }));
    add_sentence(
        text,
        "The memory used is the highest peak of any job. CPU and GPU are how much was used of what was held. The load "
        "on Slurm and on shared file systems is fine, needs attention, or is harmful to other users.");
    std::vector<Ratio> ratios;
    for (const TaskRow& task : report.tasks)
        ratios.insert(ratios.end(), {cpu_use(task.sums.tally), gpu_use(task.sums.tally)});
    add_sentence(text, ratio_key(ratios));
    return text;
}

std::string render_workflow(const WorkflowReport& report, TextStyle style, const TimeZone& zone) {
    TextPage page{style};
    std::vector<std::string> heading = subtitles_of(report, zone);
    heading.insert(heading.begin(), title_of(report.run));
    page.heading(heading);
    page.new_section();
    for (const auto& [label, text] : remarks_on(report)) page.row(label, text);
    if (const std::string text = describe_concurrency(report.concurrency); !text.empty()) {
        page.row("At once",
                 page.sparkline(to_vector(report.concurrency.peaks, [](std::int64_t peak) { return real(peak); })));
        page.row("", text);
    }
    for (auto& [title, columns] : task_tables(report, most_tasks_in_text)) {
        page.new_section();
        page.heading({title});
        write_table(page, std::move(columns));
    }
    if (const auto engine = report.run.engine; engine == Engine::snakemake || engine == Engine::nextflow) {
        page.new_section();
        page.line(
            fmt::format("To get these requests as settings for your next run, add: --format {}", name_of(*engine)));
    }
    for (const Advice& advice : report.advice) write_advice(page, {advice});
    page.new_section();
    if (report.tasks.size() > most_tasks_in_text)
        page.row("More", fmt::format("Only the {} rows with most energy are shown. CSV and JSON have all.",
                                     most_tasks_in_text));
    page.rows("Requests", suggestion_notes(report));
    page.rows("Note", report.notes);
    if (const std::string gaps = describe_gaps(report.sums.tally); !gaps.empty()) page.row("Missing", gaps);
    page.row("Key", key_of(report));
    return page.text();
}

}  // namespace sjoule
