#include "jobs/timeline/power_stack.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// Readings come a few milliseconds after the cells' edges.
constexpr double jitter_share = 0.05;

struct Layer {
    Metric metric;
    int colour;
};

// They are listed from the bottom of the stack to its top.
constexpr std::array layers{Layer{Metric::gpu_joules, 2}, Layer{Metric::cpu_joules, 0}, Layer{Metric::dram_joules, 1},
                            Layer{Metric::rest_joules, 3}};
static_assert(std::ssize(layers) == std::ranges::count_if(measures, is_energy, &Measure::metric));

double first_watts(const Cells& cells) {
    for (std::size_t cell = 0; cell < cells.amounts.size(); ++cell) {
        if (cells.known_seconds[cell] > 0) return cells.amounts[cell] / cells.known_seconds[cell];
    }
    return 0;
}

}  // namespace

PowerStack::PowerStack(const Grid& grid) : grid_{grid}, unread_joules_(grid.slices(), 0.0), total_{grid.cells()} {}

Cells PowerStack::add_node(const std::vector<Series>& series) {
    std::vector<const Series*> meters;
    const double length = grid_.edge(grid_.cells());
    Watch watch{length, 0, std::vector<double>(grid_.cells())};
    for (const Series& each : series) {
        if (!is_energy(each.metric)) continue;
        meters.insert(each.metric == Metric::rest_joules ? meters.begin() : meters.end(), &each);
        watch.from = std::min(watch.from, grid_.seconds_at(each.start));
        watch.to = std::max(watch.to, grid_.seconds_at(each.end()));
    }
    Cells node{grid_.cells()};
    if (meters.empty()) return node;
    const auto [first_read, last_read] = std::pair{watch.from, watch.to};
    for (std::size_t cell = 0; cell < grid_.cells(); ++cell) {
        node.known_seconds[cell] =
            std::max(0.0, std::min(last_read, grid_.edge(cell + 1)) - std::max(first_read, grid_.edge(cell)));
    }
    for (const Series* meter : meters) {
        Cells cells = grid_.resample(*meter);
        // A meter that joins late, as a command's GPU does, has missed nothing. A node that does, has.
        watch.from = first_read > to_seconds(edge_slack) ? 0 : grid_.seconds_at(meter->start);
        watch.to = length - last_read > to_seconds(edge_slack) ? length : last_read;
        add_series(*meter, cells, watch, node);
        if (meter->metric == Metric::rest_joules) watch.by_node_meter = std::move(cells.known_seconds);
    }
    return node;
}

void PowerStack::add_series(const Series& series, const Cells& cells, const Watch& watch, Cells& node) {
    std::vector<Real>& part = joules_by_metric_.at(index_of(series.metric));
    part.resize(grid_.slices());
    double last_watts = first_watts(cells);
    for (std::size_t cell = 0; cell < grid_.cells(); ++cell) {
        const double known = cells.known_seconds[cell];
        const double due = std::min(watch.to, grid_.edge(cell + 1)) - std::max(watch.from, grid_.edge(cell));
        const double unread = due - std::max(known, watch.by_node_meter[cell]);
        const double tolerance = jitter_share * grid_.length(cell);
        if (known > tolerance) {
            last_watts = cells.amounts[cell] / known;
            total_.known_seconds[cell] = grid_.length(cell);
        }
        if (unread > tolerance) {
            *unread_joules_[grid_.slice_of(cell)] += last_watts * unread;
            node.known_seconds[cell] = 0;
        }
        if (known > 0) add_known(part[grid_.slice_of(cell)], Real{cells.amounts[cell]});
        total_.amounts[cell] += cells.amounts[cell];
        node.amounts[cell] += cells.amounts[cell];
    }
}

void PowerStack::draw(Panel& panel) const {
    const std::vector<double> edges = grid_.slice_edges();
    Trace peak{"peak", TraceKind::peak, 5, std::vector<Real>(grid_.slices())};
    for (std::size_t cell = 0; cell < grid_.cells(); ++cell) {
        if (total_.known_seconds[cell] > 0)
            raise_to(peak.values[grid_.slice_of(cell)], Real{total_.amounts[cell] / grid_.length(cell)});
    }
    if (std::ranges::all_of(peak.values, [](const Real& watts) { return !watts; })) return;
    if (grid_.slices() < grid_.cells()) panel.traces.push_back(peak);
    const auto add = [&](Trace trace, const std::vector<Real>& joules) {
        for (std::size_t slice = 0; slice < joules.size(); ++slice) {
            trace.values.push_back(peak.values[slice] && joules[slice]
                                       ? Real{*joules[slice] / (edges[slice + 1] - edges[slice])}
                                       : Real{});
        }
        const bool any = std::ranges::any_of(trace.values, [](Real watts) { return watts > 0; });
        if (any || (trace.kind == TraceKind::layer && !joules.empty())) panel.traces.push_back(std::move(trace));
    };
    for (const auto& [metric, colour] : layers) {
        add({std::string{measure_of(metric).graph.label}, TraceKind::layer, colour, {}},
            joules_by_metric_.at(index_of(metric)));
    }
    add({"meters without a reading", TraceKind::unread, grey, {}}, unread_joules_);
}

}  // namespace sjoule
