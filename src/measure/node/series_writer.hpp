#pragma once

#include <utility>

#include "core/model/checkpoint.hpp"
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

// Turns a job's running totals and levels into points, one row of them at a time.
class SeriesWriter {
public:
    explicit SeriesWriter(WallTime start) : row_start_{start}, row_end_{start} {}

    // False if no time has passed since the last row.
    bool begin_row(WallTime end);
    void add_level(Metric metric, const std::string& device, std::optional<std::int64_t> level);
    // Writes the growth of `total`, or a gap if that is not the whole story.
    void add_total(Metric metric, const std::string& device, std::optional<std::int64_t> total, bool complete = true);

    // That total begins again at zero.
    void reset_total(Metric metric, const std::string& device) { totals_.erase({metric, device}); }

    [[nodiscard]] const SeriesTotals& totals() const { return totals_; }
    void resume(WallTime last_row, SeriesTotals totals) {
        row_start_ = row_end_ = last_row;
        totals_ = std::move(totals);
    }

    [[nodiscard]] std::vector<Series> unsent() const;
    void mark_sent() { unsent_.clear(); }

private:
    WallTime row_start_;
    WallTime row_end_;
    std::vector<PackedSeries> unsent_;
    SeriesTotals totals_;
};

}  // namespace sjoule
