#include "jobs/timeline/grid.hpp"

#include <algorithm>

namespace sjoule {

Grid::Grid(WallTime start, WallTime end, Duration interval, std::size_t most_slices) : start_{start}, edges_{0} {
    constexpr std::int64_t most_cells = 1'000'000;
    const Duration step = interval * ((end - start) / interval / most_cells + 1);
    const Duration length = end - start;
    // Energy comes in whole joules, so a sliver of a cell at either end would show noise as a peak.
    for (Duration edge = step - start.time_since_epoch() % step; edge + step / 2 < length; edge += step) {
        if (edge >= step / 2) edges_.push_back(to_seconds(edge));
    }
    edges_.push_back(to_seconds(length));
    cells_in_slice_ = (cells() + most_slices - 1) / most_slices;
}

std::vector<double> Grid::slice_edges() const {
    std::vector<double> edges;
    for (std::size_t cell = 0; cell < cells(); cell += cells_in_slice_) edges.push_back(edges_[cell]);
    edges.push_back(edges_.back());
    return edges;
}

Cells Grid::resample(const Series& series) const {
    Cells found{cells()};
    // Its points are themselves peaks, which a mean would lower.
    const bool is_peak = measure_of(series.metric).kind == MeasureKind::peak;
    const bool is_rate = is_amount(series.metric);
    std::size_t first = 0;
    double to = seconds_at(series.start);
    for (const Point& point : series.points) {
        const double from = std::exchange(to, seconds_at(point.end));
        if (!point.value || to <= from) continue;
        const double value = static_cast<double>(*point.value) / (is_rate ? to - from : 1);
        while (first < cells() && edges_[first + 1] <= from) ++first;
        for (std::size_t cell = first; cell < cells() && edges_[cell] < to; ++cell) {
            const double overlap = std::min(to, edges_[cell + 1]) - std::max(from, edges_[cell]);
            double& amount = found.amounts[cell];
            double& known = found.known_seconds[cell];
            if (!is_peak) {
                amount += value * overlap;
                known += overlap;
            } else if (overlap >= 0.3 * std::min(to - from, length(cell))) {
                amount = std::max(amount, value * length(cell));
                known = length(cell);
            }
        }
    }
    return found;
}

std::vector<Extent> Grid::thin(const Cells& cells, double factor) const {
    std::vector<Extent> thinned(slices());
    std::vector<std::size_t> mostly_unread;
    float highest = -1;
    for (std::size_t slice = 0; slice < thinned.size(); ++slice) {
        Extent& extent = thinned[slice];
        const std::size_t first = slice * cells_in_slice_;
        const std::size_t end = std::min(first + cells_in_slice_, this->cells());
        double amount = 0;
        double known = 0;
        std::size_t read = 0;
        for (std::size_t cell = first; cell < end; ++cell) {
            if (!is_read(cells, cell)) continue;
            const auto value = static_cast<float>(cells.amounts[cell] / cells.known_seconds[cell] * factor);
            extent.low = read == 0 ? value : std::min(extent.low, value);
            extent.high = read == 0 ? value : std::max(extent.high, value);
            amount += cells.amounts[cell];
            known += cells.known_seconds[cell];
            ++read;
        }
        if (read == 0) continue;
        extent.mean = std::clamp(static_cast<float>(amount / known * factor), extent.low, extent.high);
        if (2 * read < end - first) {
            mostly_unread.push_back(slice);
        } else {
            highest = std::max(highest, extent.high);
        }
    }
    for (const std::size_t slice : mostly_unread) {
        if (thinned[slice].high <= highest) thinned[slice] = {};
    }
    return thinned;
}

Duration interval_of(const std::vector<Series>& series) {
    const auto longest = std::ranges::max_element(series, {}, [](const Series& each) { return each.points.size(); });
    // The first and the last point are cut by the job's own edges.
    if (longest == series.end() || longest->points.size() < 3) return 1s;
    std::vector<Duration> spans;
    for (std::size_t i = 1; i + 1 < longest->points.size(); ++i) {
        spans.emplace_back(longest->points[i].end - longest->points[i - 1].end);
    }
    // The interval can change during a job, and a stall leaves a short span or two.
    const auto fine = spans.begin() + std::ssize(spans) / 100;
    std::nth_element(spans.begin(), fine, spans.end());
    return std::max<Duration>(std::chrono::round<std::chrono::seconds>(*fine), 1s);
}

}  // namespace sjoule
