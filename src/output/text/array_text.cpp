#include "output/text/array_text.hpp"

#include <fmt/format.h>

#include "core/model/quantities.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

constexpr std::size_t indent = 12;
constexpr std::array<std::string_view, task_figure_names.size()> figure_labels{"elapsed", "energy", "CPU", "memory"};

std::string format_figure(const ArraySummary& array, TaskFigure figure, double value) {
    if (figure == TaskFigure::elapsed_seconds) return format_duration(value);
    if (figure == TaskFigure::cpu_efficiency) return format_percent(value);
    if (figure == TaskFigure::peak_bytes) return byte_unit(value)(value);
    return format_marked_energy(value, array.tally.weakest_quality());
}

std::string with_the_rest(const std::vector<std::string>& named, std::int64_t count) {
    const std::int64_t rest = count - std::ssize(named);
    if (named.empty()) return format_count(count);
    return fmt::format("{}{}", fmt::join(named, ", "), rest > 0 ? " and " + format_count(rest) + " more" : "");
}

std::string describe_states(const ArraySummary& array) {
    std::vector<std::string> states;
    states.reserve(array.states.size());
    for (const auto& [state, tasks] : array.states) {
        states.push_back(format_count(tasks) + ' ' + clipped(text_of(state).value_or("of unknown state"), 20));
    }
    std::string text = fmt::format("{}", fmt::join(states, ", "));
    if (array.earlier_attempts > 0) text += "; " + counted(array.earlier_attempts, "earlier attempt");
    if (const Sum& joules = array.tally.joules; joules.jobs > 0 && array.tally.jobs_without(joules) > 0) {
        text += "; energy is unknown for " + format_count(array.tally.jobs_without(joules));
    }
    return text;
}

}  // namespace

void describe_array(TextPage& page, const ArraySummary& array) {
    const auto row = [&](std::string_view title, const std::string& text) {
        page.row(fmt::format("  {}", title), text, indent);
    };
    row("tasks", describe_states(array));
    for (std::size_t i = 0; i < array.spreads.size() && array.ended_tasks > 1; ++i) {
        const auto& spread = array.spreads.at(i);
        if (!spread) continue;
        const auto text = [&](double value) { return format_figure(array, static_cast<TaskFigure>(i), value); };
        const std::string least = text(spread->least);
        row(figure_labels.at(i), least == text(spread->most) ? least + " each"
                                                             : fmt::format("{} to {}, median {}", least,
                                                                           text(spread->most), text(spread->median)));
    }
    std::string_view label = "outliers";
    for (const auto& [id, figure, value] : array.outliers) {
        row(std::exchange(label, ""),
            fmt::format("{}: {} {}", id, figure_labels.at(index_of(figure)), format_figure(array, figure, value)));
    }
    if (const auto rest = array.outlier_count - std::ssize(array.outliers); rest > 0) {
        row("", "and " + format_count(rest) + " more");
    }
    if (array.failed_count > 0) row("failed", with_the_rest(array.failed, array.failed_count));
}

}  // namespace sjoule
