#pragma once

#include <algorithm>
#include <array>

#include "core/model/measure.hpp"
#include "core/model/units.hpp"

// Everything that is kept as a series. Codecs, thinning, graphs, HDF5 and Prometheus all follow this table.
namespace sjoule {

enum class Metric : std::uint8_t {
    cpu_joules,
    dram_joules,
    gpu_joules,
    rest_joules,
    cpu_milliseconds,
    read_bytes,
    write_bytes,
    memory_bytes,
    cache_bytes,
    gpu_busy_percent,
    gpu_memory_bytes,
    gpu_sm_percent,
    outside_cpu_percent,
    suspended_percent,
    node_in_bytes,
    node_out_bytes,
    node_opens,
    node_stats,
    gpu_celsius,
    gpu_megahertz,
    level_percent,
    count,  // This is no metric, and it stays last.
};

constexpr auto metric_count = static_cast<std::size_t>(Metric::count);

// Numbers and names are stored or released. So add rows at the end, and never change or remove one.
inline constexpr auto measures = [] {
    using enum MeasureKind;
    using enum MeasureOf;
    using enum GraphStyle;
    constexpr MeasureUnit joules{"W", AxisScale::watts};
    constexpr MeasureUnit cpu_time{"CPUs", AxisScale::plain, 0.001};
    constexpr MeasureUnit bytes{"B", AxisScale::bytes};
    constexpr MeasureUnit bytes_moved{"B/s", AxisScale::bytes_per_second};
    constexpr MeasureUnit percent{"%", AxisScale::percent, 1, 0.01};
    constexpr MeasureUnit operations{"1/s"};
    constexpr MeasureUnit celsius{"degC"};
    constexpr MeasureUnit megahertz{.symbol = "MHz", .prometheus_factor = 1e6};
    // clang-format off
    return std::array<Measure, metric_count>{{
        // Stored number, metric, name, unit, kind, subject, HDF5 dataset, graph, Prometheus gauge
        {0, Metric::cpu_joules, "cpu_joules", joules, amount, meter, "cpu_power", {layer, "power", "CPU"}},
        {1, Metric::dram_joules, "dram_joules", joules, amount, meter, "dram_power", {layer, "power", "memory"}},
        {2, Metric::gpu_joules, "gpu_joules", joules, amount, gpu_meter, "gpu_power", {layer, "power", "GPU"}},
        {3, Metric::rest_joules, "rest_joules", joules, amount, meter, "rest_power",
         {layer, "power", "rest of the nodes"}},
        {4, Metric::cpu_milliseconds, "cpu_milliseconds", cpu_time, amount, job, "cpu_use",
         {lines, "cpu", "CPU use, of the CPUs held", 10}},
        {5, Metric::read_bytes, "read_bytes", bytes_moved, amount, job, "read", {sum, "io", "read"}},
        {6, Metric::write_bytes, "write_bytes", bytes_moved, amount, job, "write", {sum, "io", "written"}},
        {7, Metric::memory_bytes, "memory_bytes", bytes, peak, job, "memory",
         {lines, "memory", "Memory", 256.0 * bytes_per_mib}},
        {8, Metric::cache_bytes, "cache_bytes", bytes, peak, job, "cache"},
        {9, Metric::gpu_busy_percent, "gpu_busy_percent", percent, mean, gpu, "gpu_use",
         {lines, "gpu_use", "GPU use", 15}},
        {10, Metric::gpu_memory_bytes, "gpu_memory_bytes", bytes, peak, gpu, "gpu_memory",
         {lines, "gpu_memory", "GPU memory", 512.0 * bytes_per_mib}},
        {11, Metric::gpu_sm_percent, "gpu_sm_percent", percent, mean, gpu, "gpu_sm_use"},
        {12, Metric::outside_cpu_percent, "outside_cpu_percent", percent, mean, node, "outside_cpu_use"},
        {13, Metric::suspended_percent, "suspended_percent", percent, mean, job, "suspended"},
        {14, Metric::node_in_bytes, "node_in_bytes", bytes_moved, amount, traffic, "traffic_in"},
        {15, Metric::node_out_bytes, "node_out_bytes", bytes_moved, amount, traffic, "traffic_out"},
        {16, Metric::node_opens, "node_opens", operations, amount, traffic, "traffic_opens"},
        {17, Metric::node_stats, "node_stats", operations, amount, traffic, "traffic_stats"},
        {18, Metric::gpu_celsius, "gpu_celsius", celsius, peak, gpu, "gpu_temperature",
         {lines, "gpu_temperature", "GPU temperature", 5}, "job_gpu_temperature_celsius"},
        {19, Metric::gpu_megahertz, "gpu_megahertz", megahertz, mean, gpu, "gpu_clock",
         {lines, "gpu_clock", "GPU clock", 100}, "job_gpu_clock_hertz"},
        {20, Metric::level_percent, "level_percent", percent, mean, job, "level",
         {lines, "level", "Clock or power limit, of the full setting", 100}},
    }};
    // clang-format on
}();

static_assert(rows_are_in_order(measures), "A row's number and its enumerator must both equal its position.");
static_assert(rows_are_complete(measures),
              "A row needs a name, a unit and a dataset. A graph needs a panel and a label.");
static_assert(rows_fit_the_outputs(measures), "A row's graph or gauge does not suit its kind or its subject.");
static_assert(names_are_usable(measures), "A name has only a-z, 0-9 and _, and must not be one of names_in_use.");
static_assert(names_are_unique(measures), "Two rows have the same name in one of the outputs.");

inline constexpr auto metric_names = [] {
    std::array<std::string_view, metric_count> names;
    std::ranges::transform(measures, names.begin(), &Measure::name);
    return names;
}();

constexpr const Measure& measure_of(Metric metric) { return measures.at(static_cast<std::size_t>(metric)); }
constexpr bool is_amount(Metric metric) { return measure_of(metric).kind == MeasureKind::amount; }

constexpr bool is_energy(Metric metric) {
    return measure_of(metric).of == MeasureOf::meter || measure_of(metric).of == MeasureOf::gpu_meter;
}

constexpr bool is_of_gpu(Metric metric) {
    return measure_of(metric).of == MeasureOf::gpu || measure_of(metric).of == MeasureOf::gpu_meter;
}

}  // namespace sjoule
