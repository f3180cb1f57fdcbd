#include "carbon/planner/cleanest_start.hpp"

#include <algorithm>

namespace sjoule {

// The mean is linear in the start, but for the starts at which either end of the run crosses the edge of a slot.
std::optional<CleanestStart> cleanest_start(const IntensitySeries& series, WallTime earliest, WallTime latest,
                                            std::chrono::milliseconds run) {
    std::vector starts{earliest, latest};
    for (const IntensitySlot& slot : series.during(earliest, latest + run)) {
        for (const WallTime start : {slot.from, slot.from - run, slot.to, slot.to - run}) {
            if (earliest < start && start < latest) starts.push_back(start);
        }
    }
    std::sort(starts.begin(), starts.end());
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    std::optional<CleanestStart> best;
    for (const WallTime start : starts) {
        const auto mean = series.mean(start, start + run);
        if (mean && (!best || is_cleaner(*mean, best->intensity))) best = {start, *mean};
    }
    return best;
}

}  // namespace sjoule
