#pragma once

#include <string>
#include <vector>

#include "model/energy.hpp"

namespace sjoule {

struct MeterInfo {
    std::string name;    // Unique on its node: "package-0", or a GPU's UUID.
    std::string source;  // As reports credit it: "RAPL", "NVML".
    // What is left of the meter after the meters inside it. For a node meter, that is `rest`.
    Part part = Part::cpu;
    std::optional<std::size_t> parent;  // The meter that contains this one.
    std::optional<std::size_t> socket;  // Empty when it serves all sockets.
    double idle_watts = 0;
    bool modelled = false;
    bool can_block = false;
    std::optional<Microjoules> wraps_at;  // Without it, a falling counter is a reset.
    // For a meter of watts that is too slow to ask at a job's edges: it is read at this pace, and its last value holds.
    Duration poll_every{};
    // It may not exist after all, so its silence is no gap until it has given one good reading.
    bool unproven = false;
};

struct GpuActivity {
    std::optional<double> utilization;
    std::optional<std::int64_t> memory_bytes;
    std::optional<std::vector<int>> pids;
};

// A meter gives a cumulative counter or, failing that, its power now.
struct Reading {
    MonoTime at;
    std::optional<Microjoules> counter;
    std::optional<double> watts;
    GpuActivity gpu;
};

struct Topology {
    std::vector<int> cores_by_socket;
    int threads_per_core = 1;

    [[nodiscard]] int cores() const {
        int total = 0;
        for (const int count : cores_by_socket) total += count;
        return total;
    }
};

}  // namespace sjoule
