#include "core/model/series.hpp"

#include <algorithm>
#include <functional>

namespace sjoule {

void append_series(std::vector<Series>& all, const Series& later) {
    const auto earlier = std::find_if(all.begin(), all.end(), [&](const Series& series) {
        return series.metric == later.metric && series.device == later.device;
    });
    if (earlier == all.end()) {
        all.push_back(later);
        return;
    }
    if (later.start > earlier->end()) earlier->points.push_back({later.start, std::nullopt});
    // Runs of points that go on in time are copied whole.
    for (auto next = later.points.begin(); next != later.points.end();) {
        const auto first = std::find_if(next, later.points.end(),
                                        [end = earlier->end()](const Point& point) { return point.end > end; });
        next = std::ranges::adjacent_find(first, later.points.end(), std::greater_equal{}, &Point::end);
        if (next != later.points.end()) ++next;
        earlier->points.insert(earlier->points.end(), first, next);
    }
}

Series thinned(const Series& series, std::chrono::seconds interval) {
    const MeasureKind kind = measure_of(series.metric).kind;
    const auto slot = [&](const Point& point) { return (point.end - 1ms).time_since_epoch() / interval; };
    Series result{series.metric, series.device, series.start, {}};
    for (auto next = series.points.begin(); next != series.points.end();) {
        const Point& first = *next;
        Point merged{result.end(), std::nullopt};
        double value_seconds = 0;
        for (; next != series.points.end() && slot(*next) == slot(first) && !next->value == !first.value; ++next) {
            const Duration span = next->end - std::exchange(merged.end, next->end);
            value_seconds += static_cast<double>(next->value.value_or(0)) * to_seconds(span);
            (kind == MeasureKind::amount ? add_known<std::int64_t> : raise_to<std::int64_t>)(merged.value, next->value);
        }
        if (merged.value && kind == MeasureKind::mean && merged.end > result.end())
            merged.value = std::llround(value_seconds / to_seconds(merged.end - result.end()));
        result.points.push_back(merged);
    }
    return result;
}

}  // namespace sjoule
