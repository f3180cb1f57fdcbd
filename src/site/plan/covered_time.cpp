#include "site/plan/covered_time.hpp"

#include <algorithm>

namespace sjoule {
namespace {

TimeSpan overlap_of(const TimeSpan& a, const TimeSpan& b) { return {std::max(a.from, b.from), std::min(a.to, b.to)}; }

}  // namespace

double seconds_in(const CoveredTime& covered) {
    double seconds = 0;
    for (const TimeSpan& span : covered) seconds += to_seconds(span.to - span.from);
    return seconds;
}

double covered_share(const CoveredTime& covered, const TimeSpan& span) {
    double share = 0;
    for (const TimeSpan& each : covered) {
        const auto [from, to] = overlap_of(each, span);
        if (from < to) share += to_seconds(to - from) / to_seconds(span.to - span.from);
    }
    return share;
}

CoveredTime cut_to(const CoveredTime& covered, const TimeSpan& period) {
    CoveredTime inside;
    for (const TimeSpan& each : covered) {
        if (const TimeSpan part = overlap_of(each, period); part.from < part.to) inside.push_back(part);
    }
    return inside;
}

HourlySums::HourlySums(CoveredTime covered)
    : covered_{std::move(covered)},
      origin_{std::chrono::floor<std::chrono::hours>(covered_.front().from)},
      within_(static_cast<std::size_t>((covered_.back().to - origin_) / 1h) + 1),
      changes_(within_.size()) {}

void HourlySums::change_rate(WallTime time, double per_second) {
    const auto hour = static_cast<std::size_t>((time - origin_) / 1h);
    within_[hour] += per_second * to_seconds(1h - (time - origin_) % 1h);
    changes_[hour] += per_second;
}

void HourlySums::add(const TimeSpan& span, double per_second) {
    for (const TimeSpan& each : covered_) {
        const auto [from, to] = overlap_of(each, span);
        if (from >= to) continue;
        change_rate(from, per_second);
        change_rate(to, -per_second);
    }
}

std::vector<HourlySums::Hour> HourlySums::hours() const {
    std::vector<Hour> all;
    double rate = 0;
    WallTime start = origin_;
    auto span = covered_.begin();
    for (std::size_t hour = 0; hour < within_.size(); ++hour, start += 1h) {
        while (span != covered_.end() && span->to <= start) ++span;
        if (span != covered_.end() && span->from < start + 1h)
            all.push_back({overlap_of(*span, {start, start + 1h}), rate * 3600 + within_[hour]});
        rate += changes_[hour];
    }
    return all;
}

double HourlySums::total() const {
    double sum = 0;
    for (const Hour& hour : hours()) sum += hour.sum;
    return sum;
}

}  // namespace sjoule
