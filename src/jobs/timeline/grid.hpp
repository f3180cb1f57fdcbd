#pragma once

#include <vector>

#include "core/model/series.hpp"

namespace sjoule {

// One series on a grid.
struct Cells {
    std::vector<double> amounts;  // A rate or a level, times the seconds for which it held.
    std::vector<double> known_seconds;

    explicit Cells(std::size_t count) : amounts(count), known_seconds(count) {}
};

// One slice of one line. NaN is a gap, since thousands of lines are kept at once.
struct Extent {
    float low = NAN;
    float mean = NAN;
    float high = NAN;

    [[nodiscard]] bool known() const { return !std::isnan(mean); }
};

// Cells as fine as the readings, on which nodes are added up, and slices of several cells, which are drawn.
class Grid {
public:
    // Nodes read at multiples of their interval by the wall clock, so cells end there too.
    Grid(WallTime start, WallTime end, Duration interval, std::size_t most_slices);

    [[nodiscard]] std::size_t cells() const { return edges_.size() - 1; }
    [[nodiscard]] std::size_t slices() const { return (cells() + cells_in_slice_ - 1) / cells_in_slice_; }
    [[nodiscard]] std::size_t slice_of(std::size_t cell) const { return cell / cells_in_slice_; }
    [[nodiscard]] double edge(std::size_t cell) const { return edges_[cell]; }
    [[nodiscard]] double length(std::size_t cell) const { return edges_[cell + 1] - edges_[cell]; }
    [[nodiscard]] double seconds_at(WallTime time) const { return to_seconds(time - start_); }
    [[nodiscard]] std::vector<double> slice_edges() const;

    [[nodiscard]] Cells resample(const Series& series) const;
    // Whether readings cover most of it.
    [[nodiscard]] bool is_read(const Cells& cells, std::size_t cell) const {
        return cells.known_seconds[cell] >= length(cell) / 2;
    }
    // A slice that is mostly unread is a gap, unless it holds the line's highest value.
    [[nodiscard]] std::vector<Extent> thin(const Cells& cells, double factor = 1) const;

private:
    WallTime start_;
    std::vector<double> edges_;
    std::size_t cells_in_slice_ = 1;
};

// The time between a node's points, in whole seconds.
Duration interval_of(const std::vector<Series>& series);

}  // namespace sjoule
