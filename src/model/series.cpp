#include "model/series.hpp"

#include <algorithm>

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
    for (const Point& point : later.points) {
        if (point.end > earlier->end()) earlier->points.push_back(point);
    }
}

}  // namespace sjoule
