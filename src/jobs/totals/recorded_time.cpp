#include "jobs/totals/recorded_time.hpp"

#include <algorithm>

namespace sjoule {

void RecordedTime::add(const TimeSpan& span) {
    TimeSpan& known = by_first_day_.try_emplace(std::chrono::floor<std::chrono::days>(span.from), span).first->second;
    known = {std::min(known.from, span.from), std::max(known.to, span.to)};
}

std::vector<TimeSpan> RecordedTime::spans() const {
    std::vector<TimeSpan> joined;
    for (const auto& [day, span] : by_first_day_) {
        if (joined.empty() || span.from - joined.back().to > longest_lull) joined.push_back(span);
        joined.back().to = std::max(joined.back().to, span.to);
    }
    return joined;
}

double seconds_in_both(const TimeSpan& first, const TimeSpan& second) {
    const WallTime from = std::max(first.from, second.from);
    const WallTime to = std::min(first.to, second.to);
    return from < to ? to_seconds(to - from) : 0;
}

double seconds_in_both(const std::vector<TimeSpan>& spans, const TimeSpan& other) {
    double seconds = 0;
    for (const TimeSpan& span : spans) seconds += seconds_in_both(span, other);
    return seconds;
}

}  // namespace sjoule
