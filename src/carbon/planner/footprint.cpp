#include "carbon/planner/footprint.hpp"

#include <algorithm>

namespace sjoule {

void add_quarters(PowerShape& shape, const std::map<WallTime, Microjoules>& quarters, WallTime from, WallTime to) {
    for (const auto& [start, energy] : quarters) {
        shape.push_back(
            {std::clamp(start, from, std::max(from, to)), std::min(start + quarter_hour, to), to_joules(energy)});
    }
}

void add_readings(PowerShape& shape, const std::vector<Series>& series) {
    for (const Series& each : series) {
        if (!is_energy(each.metric)) continue;
        WallTime from = each.start;
        for (const Point& point : each.points) {
            if (point.value > 0) shape.push_back({from, point.end, static_cast<double>(*point.value)});
            from = point.end;
        }
    }
}

bool changes_within_quarters(const IntensitySeries& series, WallTime from, WallTime to) {
    const auto is_inside = [&](WallTime edge) { return from < edge && edge < to && quarter_of(edge) != edge; };
    const auto slots = series.during(from, to);
    return std::ranges::any_of(slots,
                               [&](const IntensitySlot& slot) { return is_inside(slot.from) || is_inside(slot.to); });
}

IntensitySeries::Stretch intensity_under(const PowerShape& shape, const IntensitySeries& series,
                                         std::chrono::milliseconds earlier) {
    double joules = 0;
    double known_joules = 0;
    IntensitySeries::Stretch all;
    for (const EnergySpan& span : shape) {
        const auto stretch = series.over(span.from - earlier, span.to - earlier);
        joules += span.joules;
        known_joules += span.joules * stretch.known_share;
        all.mean += span.joules * stretch.known_share * stretch.mean;
        all.has_forecast = all.has_forecast || stretch.has_forecast;
    }
    if (known_joules <= 0) return {};
    return {known_joules / joules, all.mean / known_joules, all.has_forecast};
}

}  // namespace sjoule
