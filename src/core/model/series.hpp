#pragma once

#include <string>
#include <vector>

#include "core/model/measures.hpp"

namespace sjoule {

// An amount since the point before, or a level at `end`.
struct Point {
    WallTime end;
    std::optional<std::int64_t> value;  // Empty for a gap.

    bool operator==(const Point&) const = default;
};

struct Series {
    Metric metric = Metric::cpu_joules;
    std::string device;
    WallTime start;
    std::vector<Point> points;

    [[nodiscard]] WallTime end() const { return points.empty() ? start : points.back().end; }
    bool operator==(const Series&) const = default;
};

// Continues the matching series of `all`, or adds it. Points that are already there are passed
// over, and time between the two becomes a gap.
void append_series(std::vector<Series>& all, const Series& later);

// With a point for each multiple of `interval`, or more where gaps divide it. Points are merged as their
// MeasureKind says.
Series thinned(const Series& series, std::chrono::seconds interval);

}  // namespace sjoule
