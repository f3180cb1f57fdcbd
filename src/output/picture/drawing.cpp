#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/picture/picture.hpp"
#include "output/text/advice_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/headline.hpp"
#include "output/text/phase_text.hpp"

namespace sjoule {
namespace {

// Okabe and Ito's, which the colour-blind can tell apart, with indigo for their yellow. output/html/style.css has the
// same.
constexpr std::array<Rgb, colour_count> palette{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                0x56b4e9, 0xd55e00, 0x332288, 0x8794a0};
constexpr Rgb ink = 0x1b2630;
constexpr Rgb soft_ink = 0x4d5b67;
constexpr Rgb navy = 0x0b3c63;
constexpr Rgb rule = 0xdbe1e6;
constexpr Rgb pale = 0xedf0f3;
constexpr Rgb unread_fill = 0xcfd6dc;
constexpr Rgb white = 0xffffff;

constexpr double page_width = 1100;
constexpr double margin = 28;
constexpr double plot_left = margin + 66;
constexpr double plot_right = page_width - margin;

// For DejaVu Sans, which is as wide as sans-serif fonts come. An SVG's font is its reader's choice.
double width_of(std::string_view text, double size, bool bold = false) {
    double ems = 0;
    for (const char letter : text) {
        const auto is_in = [&](std::string_view set) { return set.find(letter) != std::string_view::npos; };
        if (is_in(" ijl.,:;'/()[]ftrI-")) {
            ems += 0.35;
        } else {
            ems += is_in("mwMW%#=@~") ? 0.95 : 0.63;
        }
    }
    return ems * size * (bold ? 1.14 : 1);
}

Outline box(double left, double top, double right, double bottom) {
    return {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
}

// A run of slices, past its last.
using Stretch = std::pair<std::size_t, std::size_t>;

std::vector<Stretch> stretches(std::size_t slices, auto&& holds) {
    std::vector<Stretch> found;
    for (std::size_t slice = 0; slice < slices; ++slice) {
        if (!holds(slice)) continue;
        if (found.empty() || found.back().second != slice) found.emplace_back(slice, slice);
        found.back().second = slice + 1;
    }
    return found;
}

class Drawing {
public:
    explicit Drawing(const Timeline& timeline) : timeline_{timeline}, ticks_{time_ticks(timeline.seconds(), 12)} {}

    void heading(const Job& job, const TimeZone& zone) {
        picture_.title = title_of(job);
        write({{margin, y_ += 22}, picture_.title, 22, navy, Anchor::start, true});
        const std::string since = job.start ? "  ·  started " + format_zoned_time(*job.start, zone) : "";
        const std::string tag = job.tag ? "  ·  " + tag_of(job) : "";
        paragraph(fmt::format("{}  ·  {}{}{}", owner_of(job), ending_of(job), since, tag), 13, soft_ink);
        add(Stroke{{{{margin, y_ + 12}, {plot_right, y_ + 12}}}, navy, 1.5});
        y_ += 26;
        const std::vector<Tile> tiles = tiles_of(job);
        // With more in a row, a remark would run into the next.
        constexpr std::size_t most_across = 6;
        const std::size_t rows = (tiles.size() + most_across - 1) / most_across;
        const std::size_t across = std::max<std::size_t>((tiles.size() + rows - 1) / rows, 5);
        const double width = (plot_right - margin) / static_cast<double>(across);
        for (std::size_t i = 0; i < tiles.size(); ++i) {
            const auto& [label, figure, remark] = tiles[i];
            if (i > 0 && i % across == 0) y_ += 66;
            const double x = margin + width * static_cast<double>(i % across);
            write({{x, y_ + 10}, label, 12, soft_ink});
            write({{x, y_ + 35}, figure.empty() ? "unknown" : figure, 21, ink, Anchor::start, true});
            write({{x, y_ + 52}, clipped(remark, 30), 11, soft_ink});
        }
        y_ += 60;
    }

    void advice(const std::vector<Advice>& all) {
        for (std::size_t i = 0; i < std::min<std::size_t>(all.size(), 3); ++i) {
            const double top = y_ += 8;
            for (const auto& [sentences, line] : pieces_of_advice(all[i].text)) {
                paragraph(sentences, 13, ink, 14);
                if (!line.empty()) paragraph("Try:  " + line, 13, navy, 14, true);
            }
            add(Area{{box(margin, top + 4, margin + 4, y_ += 5)}, palette[1]});
        }
    }

    void panel(const Panel& panel, bool is_first) {
        title_and_key(panel);
        top_ = y_ += 9;
        bottom_ = y_ += is_first ? 170 : 96;
        value_top_ = panel.top;
        time_rules();
        for (int count = 0; count * panel.tick <= panel.top; ++count) {
            const double y = y_of(count * panel.tick);
            add(Stroke{{{{plot_left, y}, {plot_right, y}}}, count == 0 ? soft_ink : rule, 0.8});
            const char* space = panel.unit == "%" ? "" : " ";
            write({{plot_left - 6, y + 3.5},
                   fmt::format("{:g}{}{}", count * panel.tick, space, printable(panel.unit)),
                   10.5,
                   soft_ink,
                   Anchor::end});
        }
        gaps(panel);
        std::vector<double> floor(timeline_.slices());
        for (const Trace& trace : panel.traces) draw(trace, floor);
        levels(panel);
        if (is_first) time_labels();
    }

    void bars(const char* title, const std::vector<StepBar>& steps) {
        constexpr double lane_height = 19;
        if (steps.empty()) return;
        write({{margin, y_ += 28}, title, 13, ink, Anchor::start, true});
        top_ = y_ += 9;
        for (const StepBar& step : steps) y_ = std::max(y_, top_ + (step.lane + 1) * lane_height);
        bottom_ = y_;
        time_rules();
        for (const StepBar& step : steps) {
            const double left = x_at(step.from_seconds);
            const double right = std::max(x_at(step.to_seconds) - 1, left + 1);
            const double top = top_ + step.lane * lane_height;
            add(Area{{box(left, top, right, top + lane_height - 3)}, step.failed ? 0xa84300 : 0x4a6885U});
            const std::string label = printable(step.label);
            if (width_of(label, 11) + 6 < right - left) write({{left + 4, top + 12}, label, 11, white});
        }
    }

    void time_labels() {
        y_ += 15;
        for (const auto& [seconds, label] : ticks_) write({{x_at(seconds), y_}, label, 11, soft_ink, Anchor::middle});
    }

    // A short or repeated phase has no energy on its bar.
    void phase_totals(const Job& job) {
        if (job.phases.empty()) return;
        y_ += 8;
        paragraph("Energy by phase: " + list_phase_energies(job), 12, ink);
    }

    Picture finish(const std::vector<std::string>& caveats) && {
        y_ += 12;
        for (const std::string& caveat : caveats) paragraph(caveat, 11, soft_ink);
        picture_.width = page_width;
        picture_.height = std::ceil(y_ + margin - 6);
        return std::move(picture_);
    }

private:
    void add(auto shape) { picture_.shapes.emplace_back(std::move(shape)); }
    void write(TextLabel text_label) { add(std::move(text_label)); }

    [[nodiscard]] double x_at(double seconds) const {
        return plot_left + seconds / timeline_.seconds() * (plot_right - plot_left);
    }
    [[nodiscard]] double x_of(std::size_t edge) const { return x_at(timeline_.edges[edge]); }
    [[nodiscard]] double y_of(double value) const { return bottom_ - value / value_top_ * (bottom_ - top_); }

    void paragraph(std::string_view text, double size, Rgb colour, double indent = 0, bool bold = false) {
        const std::string safe = printable(text);
        std::string line;
        const auto flush = [&] {
            write({{margin + indent, y_ += size * 1.5}, std::exchange(line, {}), size, colour, Anchor::start, bold});
        };
        for (const std::string_view word : words(safe)) {
            if (!line.empty() && margin + indent + width_of(line, size, bold) + width_of(word, size, bold) > plot_right)
                flush();
            (line += line.empty() ? "" : " ") += word;
        }
        if (!line.empty()) flush();
    }

    void title_and_key(const Panel& panel) {
        const std::string title = printable(panel.title);
        write({{margin, y_ += 28}, title, 13, ink, Anchor::start, true});
        const double first = margin + width_of(title, 13, true) + 22;
        double x = first;
        const auto place = [&](double width) {
            if (x + width > plot_right && x > first) {
                x = first;
                y_ += 16;
            }
            return std::exchange(x, x + width + 14);
        };
        for (const Trace& trace : panel.traces) {
            const std::string label = clipped(trace.label, 48);
            const double left = place(21 + width_of(label, 11));
            if (trace.kind != TraceKind::line) add(fill_of(trace, {box(left, y_ - 9, left + 16, y_ + 1)}));
            if (trace.kind >= TraceKind::band) add(stroke_of(trace, {{{left, y_ - 4}, {left + 16, y_ - 4}}}, 2.2));
            write({{left + 21, y_}, label, 11, soft_ink});
        }
        const std::string note = printable(panel.note);
        if (!note.empty()) write({{place(width_of(note, 11)), y_}, note, 11, soft_ink});
    }

    void time_rules() {
        Stroke rules{{}, rule, 0.6};
        for (const TimeTick& tick : ticks_)
            rules.lines.push_back({{x_at(tick.seconds), top_}, {x_at(tick.seconds), bottom_}});
        add(std::move(rules));
    }

    void gaps(const Panel& panel) {
        const std::string label = "no readings";
        for (const auto& [from, to] : stretches(timeline_.slices(), [&](std::size_t at) { return panel.is_gap(at); })) {
            add(Area{{box(x_of(from), top_, x_of(to), bottom_)}, pale});
            if (x_of(to) - x_of(from) > width_of(label, 10) + 4)
                write({{(x_of(from) + x_of(to)) / 2, (top_ + bottom_) / 2 + 3}, label, 10, soft_ink, Anchor::middle});
        }
    }

    void levels(const Panel& panel) {
        double right = plot_right - 2;
        for (const Level& level : panel.levels) {
            const std::string label = printable(level.label);
            const double y = y_of(level.value);
            const double left = right - width_of(label, 10.5) - 8;
            add(Stroke{{{{plot_left, y}, {plot_right, y}}}, ink, 1, true});
            add(Area{{box(left, y - 7, right, y + 7)}, white, 0.6});
            write({{(left + right) / 2, y + 3.5}, label, 10.5, ink, Anchor::middle});
            right = left - 8;
        }
    }

    static Area fill_of(const Trace& trace, std::vector<Outline> outlines) {
        if (trace.kind == TraceKind::unread) return {std::move(outlines), unread_fill};
        constexpr std::array<double, trace_kind_names.size()> opacities{0.35, 1, 1, 0.25, 0.2};
        return {std::move(outlines), palette.at(static_cast<std::size_t>(trace.colour)),
                opacities.at(index_of(trace.kind))};
    }

    // Past four lines, colour alone is too little to go by.
    static Stroke stroke_of(const Trace& trace, std::vector<Outline> lines, double width) {
        return {std::move(lines), palette.at(static_cast<std::size_t>(trace.colour)), width,
                trace.colour == 4 || trace.colour > 5};
    }

    [[nodiscard]] Outline stairs(Stretch stretch, auto&& value_of) const {
        Outline line;
        for (std::size_t slice = stretch.first; slice < stretch.second; ++slice) {
            const double y = y_of(value_of(slice));
            if (!line.empty() && std::abs(line.back().y - y) < 0.1) {
                line.back().x = x_of(slice + 1);
            } else {
                line.insert(line.end(), {{x_of(slice), y}, {x_of(slice + 1), y}});
            }
        }
        return line;
    }

    void draw(const Trace& trace, std::vector<double>& floor) {
        const bool is_line = trace.kind >= TraceKind::band;
        const auto value = [&](std::size_t slice) { return *trace.values[slice]; };
        const auto low = [&](std::size_t slice) { return is_line ? trace.low(slice).value_or(0) : floor[slice]; };
        const auto high = [&](std::size_t slice) {
            return is_line ? trace.high(slice).value_or(0) : floor[slice] + value(slice);
        };
        std::vector<Outline> areas;
        std::vector<Outline> lines;
        for (const Stretch& stretch :
             stretches(floor.size(), [&](std::size_t at) { return trace.values[at].has_value(); })) {
            Outline& area = areas.emplace_back(stairs(stretch, high));
            const Outline under = stairs(stretch, low);
            area.insert(area.end(), under.rbegin(), under.rend());
            lines.push_back(stairs(stretch, value));
        }
        if (!is_line || !trace.highs.empty()) add(fill_of(trace, areas));
        // A lone peak is a slice wide, and its fill alone would be too faint to see.
        if (trace.kind == TraceKind::peak || (is_line && !trace.highs.empty()))
            add(hairline_around(trace, std::move(areas)));
        if (is_line) add(stroke_of(trace, std::move(lines), 1.4));
        for (std::size_t slice = 0; trace.is_stacked() && slice < floor.size(); ++slice)
            floor[slice] += trace.values[slice].value_or(0);
    }

    static Stroke hairline_around(const Trace& trace, std::vector<Outline> outlines) {
        return {std::move(outlines), palette.at(static_cast<std::size_t>(trace.colour)), 0.15};
    }

    const Timeline& timeline_;
    std::vector<TimeTick> ticks_;
    Picture picture_;
    double y_ = margin - 4;
    // Of the panel being drawn.
    double top_ = 0;
    double bottom_ = 0;
    double value_top_ = 1;
};

}  // namespace

Picture draw_graph(const JobGraph& graph, const TimeZone& zone) {
    const auto& [job, timeline] = graph;
    Drawing drawing{timeline};
    drawing.heading(job, zone);
    drawing.advice(notices_and_advice(job, zone));
    for (const Panel& panel : timeline.panels) drawing.panel(panel, &panel == &timeline.panels.front());
    drawing.bars("Phases", timeline.phases);
    drawing.bars("Steps", timeline.steps);
    if (!timeline.panels.empty()) drawing.time_labels();
    drawing.phase_totals(job);
    return std::move(drawing).finish(caveats_of(job));
}

}  // namespace sjoule
