// Prints the figures of docs/health.md: the hub's cost, false findings, and the smallest faults that are found.
#include <fmt/core.h>

#include <ctime>

#include "health/seeded_cluster.hpp"

namespace {

using namespace sjoule;
using test::PlantedFault;
using test::SeededCluster;

constexpr unsigned healthy_seeds = 10;
constexpr unsigned sick_seeds = 5;

struct Ladder {
    const char* name;
    NodeFault id;
    double PlantedFault::* size;
    double step;
};

bool is_always_found(const Ladder& ladder, double size) {
    PlantedFault fault;
    fault.*ladder.size = size;
    for (unsigned seed = 1; seed <= sick_seeds; ++seed) {
        const NodeFindings findings = SeededCluster{seed, fault}.run(8 * 24h);
        if (findings.empty() || findings[0].node != "n0" || findings[0].id != ladder.id) return false;
    }
    return true;
}

void print_limit(const Ladder& ladder) {
    constexpr int most_steps = 12;
    int steps = 1;
    while (steps <= most_steps && !is_always_found(ladder, steps * ladder.step)) ++steps;
    fmt::print("{}: {}\n", ladder.name, steps > most_steps ? "not found" : fmt::format("{:.3g}", steps * ladder.step));
}

// Each node has eight GPUs, and is in a job of 16 nodes.
void print_cost_of_a_large_cluster() {
    constexpr unsigned nodes = 10'000;
    constexpr int periods = 6;
    WallTime now = from_unix_seconds(1'800'000'000);
    ClusterHealth hub{{}, now};
    std::map<std::string, WallTime> signs;
    const auto cpu_milliseconds = [] { return 1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
    const double start = cpu_milliseconds();
    for (int period = 0; period < periods; ++period) {
        now += 5min;
        for (unsigned node = 0; node < nodes; ++node) {
            HealthReport report{{}, {{"node", 900.0 + node % 50}, {"package-0", 80}, {"package-1", 80}}, {}};
            for (unsigned gpu = 0; gpu < 8; ++gpu) {
                report.idle.push_back({"NVIDIA H100", 70.0 + gpu});
                report.samples.push_back({node / 16, now - 5min, fmt::format("GPU-{:036}", 8 * node + gpu),
                                          "NVIDIA H100", 1, 600.0 + gpu, 60.0 + node % 9, 1900.0 + gpu});
            }
            const std::string name = fmt::format("n{}", node);
            hub.take(name, std::move(report), now);
            signs[name] = now;
        }
    }
    const double reported = cpu_milliseconds();
    const std::size_t found = hub.findings(signs, now).size();
    fmt::print("10,000 nodes: {:.0f} ms of CPU time for each period, and {:.0f} ms to list {} findings.\n",
               (reported - start) / periods, cpu_milliseconds() - reported, found);
}

}  // namespace

int main() {
    print_cost_of_a_large_cluster();
    unsigned false_alarms = 0;
    for (unsigned seed = 1; seed <= healthy_seeds; ++seed) {
        const NodeFindings findings = SeededCluster{seed, {}}.run(30 * 24h);
        for (const NodeFinding& finding : findings) fmt::print("seed {}, {}: {}\n", seed, finding.node, finding.text);
        false_alarms += findings.empty() ? 0 : 1;
    }
    fmt::print("{} of {} healthy months had a finding.\n", false_alarms, healthy_seeds);
    for (const Ladder& ladder : {Ladder{"Idle watts", NodeFault::idle_power, &PlantedFault::idle_watts, 30},
                                 Ladder{"Stray cores", NodeFault::unheld_load, &PlantedFault::stray_cores, 1},
                                 Ladder{"Stray GPU use", NodeFault::unheld_load, &PlantedFault::stray_gpu_share, 0.05},
                                 Ladder{"GPU degrees", NodeFault::hot_gpu, &PlantedFault::gpu_celsius, 5},
                                 Ladder{"CPU degrees", NodeFault::hot_node, &PlantedFault::cpu_celsius, 5},
                                 Ladder{"GPU clock", NodeFault::slow_gpu, &PlantedFault::gpu_slowness, 0.04},
                                 Ladder{"CPU clock", NodeFault::slow_node, &PlantedFault::cpu_slowness, 0.04}})
        print_limit(ladder);
}
