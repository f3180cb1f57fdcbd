#pragma once

#include "core/model/intensity.hpp"

namespace sjoule {

// The time from now on in cells, each with its forecast and the share of a partition that is spoken for.
// A job that ends inside a cell takes only its part of that cell, since others can follow it there.
class Timetable {
public:
    struct Start {
        WallTime time;
        double intensity = 0;  // The mean over the run.
        double cost = 0;       // The same, raised by the energy of the boots that this start adds.
        bool fits = false;     // Throughout the run.
        bool can_begin = false;
    };

    // The forecast must cover `now`. Beyond its first gap or its end, the mean of its last day stands in.
    Timetable(const IntensitySeries& forecast, WallTime now, WallTime horizon, double capacity);

    // Each edge of a cell up to `latest` that the forecast covers, in order. They last until the next call.
    std::span<const Start> starts(WallTime latest, Duration run, double share);
    void reserve(WallTime start, Duration run, double share);
    // Raises every cell to at least this share.
    void keep_at_least(double share);
    // Work that will take whatever is free, from now on.
    void add_backlog(double share_seconds);
    // From now on, a start costs more if it needs nodes that would be off. That share is powered up now.
    void count_boots(double awake_share) { awake_share_ = awake_share; }

private:
    [[nodiscard]] double added_boots(std::size_t first, std::size_t last, double share) const;
    [[nodiscard]] double offset(WallTime time) const { return to_seconds(time - times_.front()); }
    [[nodiscard]] double length(std::size_t cell) const { return edges_[cell + 1] - edges_[cell]; }

    double capacity_;
    std::optional<double> awake_share_;
    std::vector<WallTime> times_;  // One more than there are cells, as are the next two.
    std::vector<double> edges_;    // In seconds from now.
    std::vector<double> integral_;
    std::vector<double> intensities_;
    std::vector<double> taken_;
    std::vector<Start> starts_;
};

}  // namespace sjoule
