#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/picture/picture.hpp"
#include "output/text/advice_text.hpp"
#include "output/text/headline.hpp"
#include "output/text/phase_text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t label_width = 14;
constexpr std::size_t figure_width = 11;
constexpr int stack_rows = 8;
constexpr std::array<int, colour_count> terminal_colours{32, 214, 36, 175, 75, 166, 99, 245};

std::string with_unit(double value, const Panel& panel) {
    return Unit{"", 1}.number(value) + (panel.unit == "%" ? "" : " ") + printable(panel.unit);
}

class TerminalChart {
public:
    TerminalChart(TextPage& page, const Timeline& timeline, TextStyle style, std::size_t columns)
        : page_{page}, timeline_{timeline}, style_{style}, width_{columns - label_width - figure_width - 2} {
        std::size_t first = 0;
        for (std::size_t column = 0; column < width_; ++column) {
            while (first + 1 < timeline.slices() && timeline.edges[first + 1] <= seconds_at(column)) ++first;
            std::size_t end = first + 1;
            while (end < timeline.slices() && timeline.edges[end] < seconds_at(column + 1)) ++end;
            slices_.emplace_back(first, end);
        }
    }

    void panel(const Panel& panel) {
        std::vector<std::string> heading{printable(panel.title)};
        for (const Level& level : panel.levels) heading.push_back(printable(level.label));
        page_.new_section();
        page_.heading(heading);
        if (std::ranges::any_of(panel.traces, &Trace::is_stacked)) {
            stack(panel);
            return;
        }
        for (const Trace& trace : panel.traces) {
            if (trace.kind == TraceKind::band) {
                page_.line(printable(trace.label));
                line(panel, "  highest", trace.colour, [&](std::size_t slice) { return trace.high(slice); });
                line(panel, "  median", trace.colour, [&](std::size_t slice) { return trace.values[slice]; });
                line(panel, "  lowest", trace.colour, [&](std::size_t slice) { return trace.low(slice); }, true);
            } else {
                line(panel, trace.label, trace.colour, [&](std::size_t slice) { return trace.high(slice); });
            }
        }
        if (!panel.note.empty()) page_.line(printable(panel.note));
    }

    void bars(std::string label, std::vector<StepBar> failed_last) {
        std::vector<std::string> lanes;
        std::stable_partition(failed_last.begin(), failed_last.end(), [](const StepBar& step) { return !step.failed; });
        for (const StepBar& step : failed_last) {
            lanes.resize(std::max(lanes.size(), static_cast<std::size_t>(step.lane) + 1), std::string(width_, ' '));
            const std::size_t from = column_at(step.from_seconds);
            const std::size_t cells = std::max(column_at(step.to_seconds), from) - from + 1;
            std::string bar = "|" + (columns_of(step.label) == step.label.size() ? printable(step.label) : "");
            // What follows a colon is a phase's energy, which is also listed below.
            if (bar.size() >= cells && !step.failed) bar.resize(std::min(bar.rfind(": "), bar.size()));
            if (bar.size() >= cells) bar = step.failed ? "x" : "|";
            bar.resize(cells, step.failed ? 'x' : '-');
            lanes[static_cast<std::size_t>(step.lane)].replace(from, cells, bar);
        }
        page_.new_section();
        for (const std::string& lane : lanes) row(std::exchange(label, ""), lane);
    }

    void time_axis() {
        std::string labels;
        for (const auto& [seconds, label] : time_ticks(timeline_.seconds(), static_cast<int>(width_ / 9))) {
            labels.resize(column_at(seconds), ' ');
            (labels += style_.unicode ? "'" : "^") += label;
        }
        row("", labels);
    }

    [[nodiscard]] bool has_gaps() const { return has_gaps_; }

private:
    [[nodiscard]] double seconds_at(std::size_t column) const {
        return timeline_.seconds() * static_cast<double>(column) / static_cast<double>(width_);
    }

    [[nodiscard]] std::size_t column_at(double seconds) const {
        const auto width = static_cast<double>(width_);
        return static_cast<std::size_t>(std::clamp(seconds / timeline_.seconds() * width, 0.0, width - 1));
    }

    [[nodiscard]] std::string coloured(const std::string& text, int colour) const {
        if (!style_.colour) return text;
        return fmt::format("\x1b[38;5;{}m{}\x1b[0m", terminal_colours.at(static_cast<std::size_t>(colour)), text);
    }

    void row(const std::string& label, const std::string& cells, const std::string& figure = "") {
        // Nodes and GPUs differ at the ends of their names.
        const bool is_long = label.size() > label_width && columns_of(label) == label.size();
        std::string lead = clipped(is_long ? ".." + label.substr(label.size() + 2 - label_width) : label, label_width);
        lead.append(label_width + 1 - columns_of(lead), ' ');
        page_.line(fmt::format("{}{} {:>{}}", lead, cells, figure, figure_width));
    }

    void line(const Panel& panel, const std::string& label, int colour, auto&& value_of, bool lowest = false) {
        const auto keep = [&](Real& kept, Real value) { lowest ? lower_to(kept, value) : raise_to(kept, value); };
        std::vector<Real> values(width_);
        Real extreme;
        for (std::size_t column = 0; column < width_; ++column) {
            for (auto [slice, end] = slices_[column]; slice < end; ++slice) keep(values[column], value_of(slice));
            keep(extreme, values[column]);
            has_gaps_ = has_gaps_ || !values[column];
        }
        row(label, coloured(page_.sparkline(values, panel.top / headroom), colour),
            with_unit(extreme.value_or(0), panel));
    }

    [[nodiscard]] std::string glyph(const Trace& trace) const {
        if (trace.kind == TraceKind::unread) return "?";
        if (trace.kind == TraceKind::peak) return coloured(style_.unicode ? "╎" : "'", trace.colour);
        const std::array glyphs = style_.unicode ? std::array{"▓", "▒", "█", "░"} : std::array{"=", "+", "#", ":"};
        return coloured(glyphs.at(static_cast<std::size_t>(trace.colour) % glyphs.size()), trace.colour);
    }

    [[nodiscard]] std::string stack_cell(const Panel& panel, std::size_t slice, double height) const {
        double floor = 0;
        const Trace* peak = nullptr;
        for (const Trace& trace : panel.traces) {
            if (trace.kind == TraceKind::peak && trace.values[slice] >= height) peak = &trace;
            if (trace.is_stacked()) floor += trace.values[slice].value_or(0);
            if (floor >= height) return glyph(trace);
        }
        return peak != nullptr ? glyph(*peak) : " ";
    }

    void stack(const Panel& panel) {
        std::vector<std::size_t> tallest;
        for (auto [slice, end] : slices_) {
            std::size_t& best = tallest.emplace_back(slice);
            for (; slice < end; ++slice) best = panel.highest(slice) > panel.highest(best) ? slice : best;
        }
        const double top = panel.top / headroom;
        for (int level = stack_rows; level > 0; --level) {
            std::string cells;
            for (const std::size_t slice : tallest) {
                has_gaps_ = has_gaps_ || panel.is_gap(slice);
                cells += panel.is_gap(slice) && level == 1 ? "?"
                                                           : stack_cell(panel, slice, (level - 0.5) / stack_rows * top);
            }
            const bool labelled = level % (stack_rows / 2) == 0;
            row(labelled ? fmt::format("{:>{}}", with_unit(top * level / stack_rows, panel), label_width) : "", cells);
        }
        time_axis();
        std::string key;
        for (const Trace& trace : panel.traces) {
            has_gaps_ = has_gaps_ || trace.kind == TraceKind::unread;
            if (trace.kind != TraceKind::unread) key += fmt::format("{} {}  ", glyph(trace), printable(trace.label));
        }
        row("", key);
    }

    TextPage& page_;
    const Timeline& timeline_;
    TextStyle style_;
    std::size_t width_;
    std::vector<std::pair<std::size_t, std::size_t>> slices_;  // Of each column.
    bool has_gaps_ = false;
};

}  // namespace

std::string render_terminal_chart(const JobGraph& graph, TextStyle style, std::size_t columns, const TimeZone& zone) {
    const auto& [job, timeline] = graph;
    TextPage page{style};
    page.heading({title_of(job), owner_of(job), ending_of(job), tag_of(job)});
    page.new_section();
    for (const auto& [label, figure, remark] : tiles_of(job)) {
        page.row(label, fmt::format("{:<10} {}", figure.empty() ? "unknown" : figure, remark), label_width + 1);
    }
    write_advice(page, notices_and_advice(job, zone));
    if (timeline.panels.empty()) return page.text();

    TerminalChart chart{page, timeline, style, std::clamp<std::size_t>(columns, 50, 240)};
    for (const Panel& panel : timeline.panels) chart.panel(panel);
    chart.bars("Phases", timeline.phases);
    chart.bars("Steps", timeline.steps);
    chart.time_axis();
    page.new_section();
    if (!job.phases.empty()) page.row("Phases", list_phase_energies(job));
    const bool any_failed = std::ranges::any_of(timeline.steps, &StepBar::failed);
    page.row("Key", fmt::format("Each column is the highest of its time, and the figure that of its row.{}{}",
                                chart.has_gaps() ? " ? is a meter or a time without a reading." : "",
                                any_failed ? " x is a step that failed." : ""));
    page.rows("Note", caveats_of(job));
    return page.text();
}

}  // namespace sjoule
