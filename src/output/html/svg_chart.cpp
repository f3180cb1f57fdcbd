#include "output/html/svg_chart.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/html/page.hpp"

namespace sjoule {
namespace {

constexpr double height = 112;
constexpr double top_edge = 7;
constexpr double baseline = height - 16;
constexpr double letter_width = 5.9;

// Quarters suit percentages.
double tick_step(double highest) { return highest > 80 && highest <= 100 ? 25 : tick_for(highest, 4); }

std::string tick_label(double value, double step, std::string_view suffix) {
    if (value > 0 && step >= 5e5) return fmt::format("{:g}M{}", value / 1e6, suffix);
    if (value > 0 && step >= 1e3) return fmt::format("{:g}k{}", value / 1e3, suffix);
    return fmt::format("{:g}{}", value, suffix);
}

double highest_in(const Chart& chart) {
    double highest = chart.least_top;
    for (std::size_t i = 0; i < chart.labels.size(); ++i) {
        double stack = 0;
        for (const BarLayer& layer : chart.bars) stack += layer.values.at(i).value_or(0);
        highest = std::max(highest, stack);
    }
    for (const auto* values : {&chart.line, &chart.reference}) {
        for (const Real value : *values) highest = std::max(highest, value.value_or(0));
    }
    return highest > 1e-12 && std::isfinite(highest) ? highest : 1;
}

class Plot {
public:
    Plot(const Chart& chart, int width) : chart_{chart}, right_{width - 2.0}, step_{tick_step(highest_in(chart))} {
        ticks_ = static_cast<int>(std::ceil(highest_in(chart) / step_ - 1e-9));
        std::size_t letters = 4;
        for (int tick = 0; tick <= ticks_; ++tick) letters = std::max(letters, label_of(tick).size());
        left_ = static_cast<double>(letters) * letter_width + 8;
        slot_ = (right_ - left_) / static_cast<double>(chart.labels.size());
    }

    [[nodiscard]] Html grid() const {
        Html svg;
        for (int tick = 0; tick <= ticks_; ++tick) {
            const double level = y(tick * step_);
            svg += format_html(R"(<path class="{}" d="M{:.1f} {:.1f}H{:.1f}"/>)", tick == 0 ? "axis" : "rule", left_,
                               level, right_);
            svg += text(left_ - 4, level + 3, "end", label_of(tick));
        }
        return svg;
    }

    [[nodiscard]] Html time_axis() const {
        std::size_t letters = 0;
        for (const std::string& label : chart_.labels) letters = std::max(letters, label.size());
        const double label_width = static_cast<double>(letters) * letter_width;
        const auto stride = static_cast<std::size_t>(std::ceil((label_width + 6) / slot_));
        Html svg;
        for (std::size_t i = 0; i < chart_.labels.size() && x(i) + label_width / 2 <= right_ + 4; i += stride) {
            svg += format_html(R"(<path class="axis" d="M{:.1f} {}v3"/>)", x(i), baseline);
            svg += text(x(i), height - 3, "middle", chart_.labels[i]);
        }
        return svg;
    }

    [[nodiscard]] Html bars() const {
        const double width = std::min(slot_ * 0.74, 34.0);
        Html svg;
        for (std::size_t i = 0; i < chart_.labels.size() && !chart_.bars.empty(); ++i) {
            if (!chart_.bars.front().values.at(i)) svg += text(x(i), baseline - 3, "middle", "?");
            double below = 0;
            for (const auto& [style_class, values] : chart_.bars) {
                const double value = values.at(i).value_or(0);
                if (value <= 0) continue;
                svg += format_html(R"(<rect class="{}" x="{:.1f}" y="{:.2f}" width="{:.1f}" height="{:.2f}"/>)",
                                   style_class, x(i) - width / 2, y(below + value), width, y(below) - y(below + value));
                below += value;
            }
        }
        return svg;
    }

    // It breaks where a value is unknown. One with no neighbour is a short level stroke.
    [[nodiscard]] Html line(const std::vector<Real>& values, std::string_view style_class) const {
        const double reach = std::min(slot_ * 0.4, 24.0);
        std::string path;
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (!values[i]) continue;
            const bool continues = i > 0 && values[i - 1];
            if (continues || (i + 1 < values.size() && values[i + 1])) {
                path += fmt::format("{}{:.1f} {:.1f}", continues ? 'L' : 'M', x(i), y(*values[i]));
            } else {
                path += fmt::format("M{:.1f} {:.1f}h{:.1f}", x(i) - reach, y(*values[i]), 2 * reach);
            }
        }
        return path.empty() ? "" : format_html(R"(<path class="{}" d="{}"/>)", style_class, path);
    }

    [[nodiscard]] Html dots(const std::vector<Real>& values) const {
        Html svg;
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (!values[i]) continue;
            svg += format_html(R"(<circle class="dot" cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/>)", x(i), y(*values[i]),
                               std::clamp(slot_ / 5, 1.0, 2.2));
        }
        return svg;
    }

private:
    static Html text(double at_x, double at_y, std::string_view anchor, std::string_view words) {
        return format_html(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", at_x, at_y, anchor, words);
    }

    [[nodiscard]] std::string label_of(int tick) const { return tick_label(tick * step_, step_, chart_.suffix); }
    [[nodiscard]] double x(std::size_t place) const { return left_ + (static_cast<double>(place) + 0.5) * slot_; }
    [[nodiscard]] double y(double value) const { return baseline - value / (ticks_ * step_) * (baseline - top_edge); }

    const Chart& chart_;
    double right_;
    double step_;
    int ticks_ = 1;
    double left_ = 0;
    double slot_ = 0;
};

}  // namespace

std::vector<std::string> short_labels(const std::vector<std::string>& labels) {
    constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    const bool one_year = labels.front().substr(0, 4) == labels.back().substr(0, 4);
    std::vector<std::string> shorter = labels;
    for (std::string& label : shorter) {
        const auto parts = split(label, '-');
        const std::size_t month = parts.size() < 2 ? 0 : parse_integer<std::size_t>(parts[1]).value_or(0);
        if (month < 1 || month > months.size()) continue;
        if (parts.size() > 2) {
            label = fmt::format("{} {}", parse_integer<int>(parts[2]).value_or(0), months.at(month - 1));
        } else {
            label = one_year ? months.at(month - 1) : fmt::format("{} {}", months.at(month - 1), parts[0]);
        }
    }
    return shorter;
}

Html render_chart(const Chart& chart, int width) {
    const Plot plot{chart, width};
    const Html svg =
        format_html(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}{}{}{}{}</svg>)", width, height,
                    chart.title, plot.grid(), plot.bars(), plot.time_axis(), plot.line(chart.reference, "reference"),
                    plot.line(chart.line, "line"), plot.dots(chart.line));
    return element("figure", "", element("figcaption", "", chart.title) + svg);
}

Html render_gauge(Real ratio, Real mark) {
    constexpr double width = 56;
    const auto along = [&](Real value) { return std::clamp(*value, 0.0, 1.0) * width; };
    Html svg = format_html(R"(<svg width="{}" height="8" aria-hidden="true">)", width);
    if (ratio) {
        svg +=
            format_html(R"(<rect class="track" width="{}" height="8"/><rect class="plain" width="{:.1f}" height="8"/>)",
                        width, along(ratio));
    }
    if (ratio && mark) svg += format_html(R"(<path class="mark" d="M{:.1f} -3v14"/>)", along(mark));
    return svg + format_html("</svg>");
}

Html hatch_pattern() {
    return format_html(R"html(<svg width="0" height="0" style="position: absolute" aria-hidden="true">
<pattern id="hatch" width="4" height="4" patternUnits="userSpaceOnUse">
<rect width="4" height="4" fill="#fff3dc"/><path d="M-1 1l2-2M0 4l4-4M3 5l2-2" stroke="#8a4500" stroke-width="1.1"/>
</pattern>
</svg>
)html");
}

Html bar_key(std::string_view style_class, std::string_view label) {
    return format_html(R"(<span><svg width="10" height="10"><rect class="{}" width="10" height="10"/></svg> {}</span>)",
                       style_class, label);
}

Html line_key(std::string_view style_class, std::string_view label) {
    return format_html(R"(<span><svg width="18" height="10"><path class="{}" d="M0 5h18"/></svg> {}</span>)",
                       style_class, label);
}

}  // namespace sjoule
