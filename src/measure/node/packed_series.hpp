#pragma once

#include "core/model/series.hpp"

namespace sjoule {

// A series that only grows, at a few bytes a point. A node holds a batch's worth of points for each of its jobs.
class PackedSeries {
public:
    PackedSeries(Metric metric, std::string device, WallTime start)
        : metric_{metric}, device_{std::move(device)}, start_{start}, end_{start} {}

    [[nodiscard]] bool is(Metric metric, const std::string& device) const {
        return metric_ == metric && device_ == device;
    }
    // A point that is not later than the last, or than the start, is passed over.
    void add(const Point& point);
    [[nodiscard]] Series unpacked() const;

private:
    Metric metric_;
    std::string device_;
    WallTime start_;
    WallTime end_;
    // For each point, twice its span in milliseconds, plus one if a value follows.
    std::vector<std::uint8_t> numbers_;
};

}  // namespace sjoule
