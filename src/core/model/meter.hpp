#pragma once

#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "core/model/baseline.hpp"
#include "core/model/energy.hpp"
#include "core/model/measures.hpp"

namespace sjoule {

struct MeterInfo {
    std::string name;    // Unique on its node: "package-0", or a GPU's UUID.
    std::string source;  // As reports credit it: "RAPL", "NVML".
    // What is left of the meter after the meters inside it. For a node meter, that is `rest`.
    Part part = Part::cpu;
    std::optional<std::size_t> parent;  // The meter that contains this one.
    std::optional<std::size_t> socket;  // Empty when it serves all sockets.
    double idle_watts = 0;              // With all that it contains.
    bool modelled = false;
    bool can_block = false;
    std::optional<Microjoules> wraps_at;  // Without it, a falling counter is a reset.
    // For a meter of watts that is too slow to ask at a job's edges: it is read at this pace, and its last value holds.
    Duration poll_every{};
    // It may not exist after all, so its silence is no gap until it has given one good reading.
    bool unproven = false;
    std::optional<std::size_t> stands_in_for;  // A better meter of the same thing.
    double least_own_watts = 0;                // It is faulty if it shows less than this beyond the meters inside it.
    bool is_module = false;                    // It contains the CPU and the GPU of its socket.
    BaselineOrigin idle_origin = BaselineOrigin::assumed;
    std::string kind;  // The same for like hardware on other nodes.
};

struct GpuActivity {
    // These two are means since the reading before, and are empty unless that time was watched.
    std::optional<double> utilization;  // The share of time in which any kernel ran.
    std::optional<double> sm_activity;  // The share of its multiprocessors that were busy.
    std::optional<double> celsius;      // Only for the check that the power reading is not frozen.
    std::optional<std::int64_t> memory_bytes;
    std::optional<std::vector<int>> pids;
    std::optional<double> momentary_utilization{};
    // Values of this moment, by metric. Each one that a sensor gives becomes a series of the jobs on the GPU.
    std::array<std::optional<std::int64_t>, metric_count> gauges{};
    // Each process's share of the multiprocessors since the reading before. It is read only if there are several.
    std::optional<std::map<int, double>> activity_by_pid{};
    MonoTime read_at{};  // GpuHistory sets it.

    template <Metric metric>
    void set_gauge(std::optional<std::int64_t> value) {
        static_assert(measure_of(metric).of == MeasureOf::gpu && !is_amount(metric), "It is not a GPU's level.");
        gauges[index_of(metric)] = value;
    }
    // A series has whole numbers, so a fraction would be cut.
    template <Metric metric>
    void set_gauge(std::floating_point auto value) = delete;
};

using GpuActivities = std::map<std::string, GpuActivity>;  // By UUID.

// A meter gives a cumulative counter, its power now, or both. The power serves where the counter cannot.
struct Reading {
    MonoTime at;
    std::optional<Microjoules> counter;
    std::optional<double> watts;
    GpuActivities gpus;
    std::int64_t counter_epoch = 0;  // Changes when the counter starts anew, if the meter says so.
};

struct Topology {
    std::vector<int> cores_by_socket;
    int threads_per_core = 1;

    [[nodiscard]] int cores() const { return std::accumulate(cores_by_socket.begin(), cores_by_socket.end(), 0); }
};

}  // namespace sjoule
