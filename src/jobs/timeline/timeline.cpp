#include "jobs/timeline/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"

namespace sjoule {
namespace {

double four_digits(double value) {
    if (value < 1e-4) return 0;
    const double scale = std::pow(10.0, std::clamp(3 - std::floor(std::log10(value)), 0.0, 4.0));
    return std::round(value * scale) / scale;
}

double highest_of(const Panel& panel) {
    double highest = 0;
    for (const Level& level : panel.levels) highest = std::max(highest, level.value);
    const std::size_t slices = panel.traces.empty() ? 0 : panel.traces.front().values.size();
    for (std::size_t slice = 0; slice < slices; ++slice) highest = std::max(highest, panel.highest(slice).value_or(0));
    return highest;
}

Unit unit_for(const MeasureUnit& base, double highest) {
    if (base.axis == AxisScale::plain || base.axis == AxisScale::percent) return {base.symbol, 1};
    return base.axis == AxisScale::watts ? power_unit(highest / 2) : byte_unit(std::max(highest / 2, 1024.0));
}

}  // namespace

bool Panel::is_gap(std::size_t slice) const { return !highest(slice); }

Real Panel::highest(std::size_t slice) const {
    Real stack;
    Real found;
    for (const Trace& trace : traces) {
        if (trace.is_stacked()) add_known(stack, trace.values[slice]);
        raise_to(found, trace.is_stacked() ? stack : trace.high(slice));
    }
    return found;
}

bool Timeline::is_consistent() const {
    const auto trace_fits = [&](const Trace& trace) {
        return trace.values.size() == slices() && trace.lows.size() == trace.highs.size() &&
               (trace.lows.empty() || trace.lows.size() == slices()) && trace.colour >= 0 &&
               trace.colour < colour_count;
    };
    const auto panel_fits = [&](const Panel& panel) {
        return panel.tick > 0 && panel.top > 0 && panel.top <= 10 * panel.tick &&
               std::ranges::all_of(panel.traces, trace_fits);
    };
    return std::ranges::is_sorted(edges) && (panels.empty() || seconds() > 0) &&
           std::ranges::all_of(panels, panel_fits) &&
           std::ranges::all_of(steps, [](const StepBar& step) { return step.lane >= 0 && step.lane < 16; }) &&
           std::ranges::all_of(phases, [](const StepBar& phase) { return phase.lane == 0; });
}

double tick_for(double highest, double most_ticks) {
    const double decade = std::pow(10.0, std::floor(std::log10(highest / most_ticks)));
    for (const double multiple : {1, 2, 5}) {
        if (multiple * decade * most_ticks >= highest) return multiple * decade;
    }
    return 10 * decade;
}

void fit_to_axis(Panel& panel, const MeasureUnit& base) {
    const Unit unit = unit_for(base, highest_of(panel));
    panel.unit = std::string{unit.name} + (base.axis == AxisScale::bytes_per_second ? "/s" : "");
    for (Level& level : panel.levels) level.value = four_digits(level.value / unit.size);
    for (Trace& trace : panel.traces) {
        for (std::vector<Real>* list : {&trace.values, &trace.lows, &trace.highs}) {
            for (Real& value : *list) {
                if (value) value = four_digits(*value / unit.size);
            }
        }
        if (trace.lows == trace.highs) trace.lows = trace.highs = {};
    }
    const double highest = std::max(highest_of(panel), base.axis == AxisScale::percent ? 100.0 : 1.0);
    // Readings of CPU time jitter past 100%, and that should not cost a whole tick.
    panel.tick = base.axis == AxisScale::percent && highest < 150 ? 25 : tick_for(highest, 5);
    panel.top = four_digits(highest * headroom);
}

std::vector<TimeTick> time_ticks(double seconds, int most) {
    double step = 0;
    for (const double round : {0.01, 0.1,  0.5,  1.,    2.,    5.,    10.,    15.,    30.,    60.,   120.,
                               300., 600., 900., 1800., 3600., 7200., 10800., 21600., 43200., 86400.}) {
        step = round;
        if (step * most >= seconds) break;
    }
    while (step * most < seconds) step *= 2;
    std::vector<TimeTick> ticks{{0, "0"}};
    for (int count = 1; count * step <= seconds; ++count) {
        const double at = count * step;
        ticks.push_back({at, at < 60 ? fmt::format("{:g}s", at) : format_duration(at)});
    }
    return ticks;
}

}  // namespace sjoule
