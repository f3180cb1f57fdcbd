
#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

constexpr int chart_columns = 64;
constexpr int chart_rows = 5;

Real saving_of(const StartAdvice& advice) {
    if (!advice.now_intensity) return std::nullopt;
    return is_cleaner(advice.best.intensity, *advice.now_intensity) ? 1 - advice.best.intensity / *advice.now_intensity
                                                                    : 0;
}

std::string_view bar_piece(double filled, bool unicode) {
    constexpr std::array<std::string_view, 9> blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr std::array<std::string_view, 9> plain{" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    return (unicode ? blocks : plain).at(static_cast<std::size_t>(std::ceil(std::clamp(filled, 0.0, 1.0) * 8 - 1e-6)));
}

void draw_forecast(TextPage& page, const StartAdvice& advice, const TimeZone& zone, bool unicode) {
    const WallTime end = advice.latest + advice.run;
    const auto edge = [&](int column) { return advice.now + (end - advice.now) * column / chart_columns; };
    std::vector<Real> values;
    std::string marks;
    double top = 1;
    for (int column = 0; column < chart_columns; ++column) {
        const auto stretch = advice.grid.series.over(edge(column), edge(column + 1));
        values.push_back(stretch.known_share > 0 ? Real{stretch.mean} : std::nullopt);
        top = std::max(top, stretch.mean);
        marks += edge(column + 1) > advice.best.start && edge(column) < advice.best.start + advice.run ? '^' : ' ';
    }
    page.line("g/kWh");
    for (int row = chart_rows - 1; row >= 0; --row) {
        std::string line = fmt::format("{:>7.0f}  ", top * (row + 1) / chart_rows);
        for (const Real value : values) {
            const std::string_view gap = row == 0 ? "?" : " ";
            line += value ? bar_piece(*value / top * chart_rows - row, unicode) : gap;
        }
        page.line(line);
    }
    page.line("the job  " + marks.substr(0, marks.rfind('^') + 1));
    page.line(fmt::format("{:9}{:<32}{:>32}", "", format_local_time(advice.now, zone), format_local_time(end, zone)));
}

}  // namespace

Table start_table(const StartAdvice& advice) {
    const WallTime start = advice.best.start;
    return {{"start", "mean_intensity", "now_intensity", "saving", "end", "delay_seconds", "latest_start", "source"},
            {{format_timestamp(start), rounded_cell(advice.best.intensity), rounded_cell(advice.now_intensity),
              rounded_cell(saving_of(advice)), format_timestamp(start + advice.run), (start - advice.now) / 1s,
              format_timestamp(advice.latest), advice.grid.source}}};
}

std::string begin_value(const StartAdvice& advice, const TimeZone& zone) {
    const std::int64_t seconds = advice.best.start.time_since_epoch() / 1s;
    const std::int64_t local = seconds + zone.offset_at(seconds);
    // In the hour that comes twice, Slurm could take a local time for the other one.
    if (const auto readings = zone.read(local); readings && readings->earlier_unix != readings->later_unix)
        return fmt::format("now+{}", (advice.best.start - advice.now) / 1s);
    return format_timestamp(from_unix_seconds(local)).substr(0, 19);
}

std::string render_start(const StartAdvice& advice, const TimeZone& zone, TextStyle style) {
    const auto [start, intensity] = advice.best;
    TextPage page{style};
    page.heading({fmt::format("The cleanest start for a job of {}", format_duration(to_seconds(advice.run))),
                  clipped(advice.grid.source, 40)});
    page.new_section();
    const std::string time = format_zoned_time(start, zone);
    page.row("Start", start == advice.now
                          ? "now"
                          : fmt::format("{}, in {}", time, format_duration(to_seconds(start - advice.now))));
    std::string carbon = format_intensity(intensity) + " over its run";
    if (start == advice.now) {
        carbon += "; no later start is cleaner";
    } else if (advice.now_intensity) {
        carbon += fmt::format(", {} less than {} if it starts now", format_percent(saving_of(advice)),
                              format_intensity(*advice.now_intensity));
    }
    page.row("Carbon", carbon);
    if (start > advice.now) page.row("Submit", "sbatch --begin=" + begin_value(advice, zone));
    page.new_section();
    draw_forecast(page, advice, zone, style.unicode);
    page.new_section();
    std::string_view label = "Note";
    for (const std::string& note : advice.notes) page.row(std::exchange(label, ""), clipped(note, 600));
    return page.text();
}

}  // namespace sjoule
