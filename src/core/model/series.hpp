#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/units.hpp"

namespace sjoule {

// The numbers are stored, so new metrics go at the end.
enum class Metric : std::uint8_t {
    cpu_joules = 0,
    dram_joules = 1,
    gpu_joules = 2,
    rest_joules = 3,
    cpu_milliseconds = 4,
    read_bytes = 5,
    write_bytes = 6,
    memory_bytes = 7,
    cache_bytes = 8,
    gpu_busy_percent = 9,
    gpu_memory_bytes = 10,
    gpu_sm_percent = 11,
    outside_cpu_percent = 12,
    suspended_percent = 13,
    node_in_bytes = 14,  // These four are in the order of TrafficCounts.
    node_out_bytes = 15,
    node_opens = 16,
    node_stats = 17,
};

constexpr std::array<std::string_view, 18> metric_names{
    "cpu_joules",       "dram_joules",    "gpu_joules",          "rest_joules",       "cpu_milliseconds",
    "read_bytes",       "write_bytes",    "memory_bytes",        "cache_bytes",       "gpu_busy_percent",
    "gpu_memory_bytes", "gpu_sm_percent", "outside_cpu_percent", "suspended_percent", "node_in_bytes",
    "node_out_bytes",   "node_opens",     "node_stats"};

constexpr bool is_energy(Metric metric) { return metric <= Metric::rest_joules; }
constexpr bool is_traffic(Metric metric) { return metric >= Metric::node_in_bytes; }
constexpr bool is_amount(Metric metric) { return metric <= Metric::write_bytes || is_traffic(metric); }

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

// With a point for each multiple of `interval`, or more where gaps divide it. Amounts add up, memory keeps its peak,
// and percentages their mean.
Series thinned(const Series& series, std::chrono::seconds interval);

}  // namespace sjoule
