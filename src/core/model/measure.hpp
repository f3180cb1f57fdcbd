#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

// What a row of the table in measures.hpp consists of.
namespace sjoule {

enum class Metric : std::uint8_t;

// It says how points are merged into a longer one.
enum class MeasureKind : std::uint8_t {
    amount,  // They are added up. Graphs and HDF5 show an amount as a rate.
    peak,    // The highest is kept.
    mean,    // They are averaged over time.
};

// What a series describes. That also says what its `device` is.
enum class MeasureOf : std::uint8_t {
    meter,      // The job's share of a meter's energy. The device is the meter's name.
    gpu_meter,  // The same, for the meter of a GPU board.
    job,        // The job's own use of the node. There is no device.
    node,       // The whole node. There is no device.
    gpu,        // One of the job's GPUs. The device is its UUID.
    traffic,    // The whole node's use of a file system or a port. The device is Traffic::name().
};

// Which prefixes the axis of a graph may put before a unit.
enum class AxisScale : std::uint8_t { plain, percent, watts, bytes, bytes_per_second };

struct MeasureUnit {
    std::string_view symbol;  // In graphs and HDF5. For an amount, it is the unit of the rate.
    AxisScale axis = AxisScale::plain;
    double factor = 1;             // From the stored value to `symbol`.
    double prometheus_factor = 1;  // From the stored value to the base unit that Prometheus expects.
};

enum class GraphStyle : std::uint8_t {
    none,
    layer,  // A layer of the stack of power.
    lines,  // A panel of its own, with a line for each node or GPU.
    sum,    // One line for all nodes together, in the panel of I/O.
};

struct MeasureGraph {
    GraphStyle style = GraphStyle::none;
    std::string_view panel{};  // Its id in JSON and CSV.
    std::string_view label{};  // The panel's title for `lines`, and otherwise the trace's label.
    double tolerance = 0;      // A line that stays this close to the median is never a straggler.
};

struct Measure {
    // Only the graph and the gauge may be left out.
    constexpr Measure(std::size_t stored_number, Metric id, std::string_view series_name, MeasureUnit value_unit,
                      MeasureKind value_kind, MeasureOf subject, std::string_view hdf5_name,
                      MeasureGraph in_graphs = {}, std::string_view prometheus_name = {})
        : number{stored_number},
          metric{id},
          name{series_name},
          unit{value_unit},
          kind{value_kind},
          of{subject},
          dataset{hdf5_name},
          graph{in_graphs},
          gauge{prometheus_name} {}

    std::size_t number;  // In stores, spools, checkpoints and messages.
    Metric metric;
    std::string_view name;  // In the series' JSON and CSV.
    MeasureUnit unit;
    MeasureKind kind;
    MeasureOf of;
    std::string_view dataset;  // In HDF5.
    MeasureGraph graph;
    std::string_view gauge;  // In Prometheus, which gets the latest value of each GPU of a running job.
};

constexpr bool rows_are_in_order(std::span<const Measure> rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i].number != i || static_cast<std::size_t>(rows[i].metric) != i) return false;
    }
    return true;
}

constexpr bool rows_are_complete(std::span<const Measure> rows) {
    bool complete = true;
    for (const Measure& row : rows) {
        const bool has_panel = !row.graph.panel.empty() && !row.graph.label.empty();
        complete = complete && !row.name.empty() && !row.unit.symbol.empty() && !row.dataset.empty() &&
                   has_panel == (row.graph.style != GraphStyle::none);
    }
    return complete;
}

// It is false if a row asks for something that no output can do with that kind of series.
constexpr bool rows_fit_the_outputs(std::span<const Measure> rows) {
    bool fit = true;
    for (const Measure& row : rows) {
        const bool of_meter = row.of == MeasureOf::meter || row.of == MeasureOf::gpu_meter;
        const bool is_amount = row.kind == MeasureKind::amount;
        const GraphStyle style = row.graph.style;
        fit = fit && of_meter == (style == GraphStyle::layer) && (!of_meter || is_amount) &&
              (style != GraphStyle::sum || (row.of == MeasureOf::job && is_amount)) &&
              (style == GraphStyle::none || row.of != MeasureOf::traffic) &&
              (row.gauge.empty() || (row.of == MeasureOf::gpu && !is_amount));
    }
    return fit;
}

// HDF5 and Prometheus have these beside the measures.
constexpr std::array<std::string_view, 10> names_in_use{"time",
                                                        "seconds",
                                                        "power",
                                                        "job_info",
                                                        "job_energy_joules_total",
                                                        "job_estimated_waste_joules",
                                                        "job_cpu_efficiency_ratio",
                                                        "job_memory_peak_bytes",
                                                        "job_gpu_utilization_ratio",
                                                        "job_gpu_mean_watts"};

constexpr bool names_are_usable(std::span<const Measure> rows) {
    const auto is_usable = [](std::string_view name) {
        return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos &&
               std::ranges::find(names_in_use, name) == names_in_use.end();
    };
    return std::ranges::all_of(rows, [&](const Measure& row) {
        return is_usable(row.name) && is_usable(row.dataset) && is_usable(row.gauge);
    });
}

constexpr bool names_are_unique(std::span<const Measure> rows) {
    for (const Measure& a : rows) {
        for (const Measure& b : rows.first(static_cast<std::size_t>(&a - rows.data()))) {
            const bool share_panel = !a.graph.panel.empty() && a.graph.panel == b.graph.panel;
            const bool may_share_panel =
                a.graph.style == b.graph.style && a.graph.style != GraphStyle::lines && a.graph.label != b.graph.label;
            if (a.name == b.name || a.dataset == b.dataset || (!a.gauge.empty() && a.gauge == b.gauge) ||
                (share_panel && !may_share_panel))
                return false;
        }
    }
    return true;
}

}  // namespace sjoule
