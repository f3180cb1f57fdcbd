#include "output/hdf5/node_table.hpp"

#include <algorithm>

namespace sjoule {
namespace {

std::vector<WallTime> edges_of(const std::vector<Series>& all) {
    std::vector<WallTime> edges;
    for (const Series& series : all) {
        edges.push_back(series.start);
        for (const Point& point : series.points) edges.push_back(point.end);
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
}

void for_each_row(const Series& series, const std::vector<WallTime>& edges, auto&& visit) {
    auto row = static_cast<std::size_t>(std::ranges::lower_bound(edges, series.start) - edges.begin());
    WallTime start = series.start;
    for (const Point& point : series.points) {
        const double seconds = to_seconds(point.end - std::exchange(start, point.end));
        std::optional<double> value;
        if (point.value) value = static_cast<double>(*point.value) / (is_amount(series.metric) ? seconds : 1);
        for (; row + 1 < edges.size() && edges[row] < point.end; ++row) visit(row, value);
    }
}

void add_known_to(double& total, double term) { total = std::isnan(total) ? term : total + term; }

// Each component has its own energy and use. But all of them record the same node, and may record the same GPU.
bool adds_up_across_components(const Measure& measure) {
    return is_energy(measure.metric) || (measure.of == MeasureOf::job && measure.kind != MeasureKind::mean);
}

}  // namespace

NodeTable table_of(const std::vector<Series>& series) {
    const std::vector<WallTime> edges = edges_of(series);
    NodeTable table;
    for (std::size_t i = 1; i < edges.size(); ++i) {
        table.end_unix_seconds.push_back(to_seconds(edges[i].time_since_epoch()));
        table.seconds.push_back(to_seconds(edges[i] - edges[i - 1]));
    }
    const std::size_t rows = table.seconds.size();
    table.watts.assign(rows, NAN);
    std::vector<bool> lacks_a_part(rows);
    std::vector<bool> has_node_meter(rows);
    for (const Series& each : series) {
        std::vector<double>& column = table.columns.try_emplace({each.metric, each.device}, rows, NAN).first->second;
        const bool is_part = adds_up_across_components(measure_of(each.metric));
        for_each_row(each, edges, [&](std::size_t row, std::optional<double> value) {
            if (value && is_part) add_known_to(column[row], *value);
            if (value && !is_part) column[row] = std::fmax(column[row], *value);
            if (!is_energy(each.metric)) return;
            if (value) add_known_to(table.watts[row], *value);
            lacks_a_part[row] = lacks_a_part[row] || !value;
            has_node_meter[row] = has_node_meter[row] || (value && each.metric == Metric::rest_joules);
        });
    }
    // The node meter holds whatever a meter inside it missed.
    for (std::size_t row = 0; row < rows; ++row) {
        if (lacks_a_part[row] && !has_node_meter[row]) table.watts[row] = NAN;
    }
    return table;
}

}  // namespace sjoule
