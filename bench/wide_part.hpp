#pragma once

#include <fmt/core.h>

#include "core/model/usage.hpp"

// One node's part of a made-up job that is very wide. Its power is steady, so its energy is known beforehand.
namespace sjoule::bench {

constexpr std::int64_t wide_cpu_watts = 400;
constexpr std::int64_t wide_gpu_watts = 400;
constexpr int wide_gpus = 4;
constexpr std::int64_t wide_node_watts = wide_cpu_watts + wide_gpus * wide_gpu_watts;

inline std::string wide_node_name(int node) { return fmt::format("sim{:05}", node); }

struct WideJob {
    RawJobId raw_id = 0;
    int nodes = 1;
    WallTime start;
    int steps = 4;  // They follow each other. The first node also has the batch step, and all have the extern step.
    int first_node = 0;

    [[nodiscard]] static EnergyShare energy_of(std::chrono::seconds length) {
        EnergyShare energy;
        energy.charge(Part::cpu, Quality::measured, {}, joules(wide_cpu_watts * length.count()));
        energy.charge(Part::gpu, Quality::measured, {}, joules(wide_gpus * wide_gpu_watts * length.count()));
        energy.covered = length;
        return energy;
    }

    [[nodiscard]] static Consumption use_of(std::chrono::seconds length) {
        return {length * 60, 9000 * bytes_per_mib, bytes_per_mib, 0, 1000 * length.count(), 0, 9001 * bytes_per_mib};
    }

    // As it is after that long.
    [[nodiscard]] NodeUsage part(int node, std::chrono::seconds length, bool script_has_ended) const {
        NodeUsage usage;
        usage.node = wide_node_name(node);
        const std::string hosts = fmt::format("sim[{:05}-{:05}]", first_node, first_node + nodes - 1);
        usage.identity = {raw_id, 0, {}, 0, "root", "bench", "main", "simulated", hosts, 64 * nodes};
        usage.first_seen = start;
        usage.until = start + length;
        usage.saw_prolog = true;
        usage.cores = 64;
        usage.job_node_count = nodes;
        usage.allocated_memory_bytes = 16'000 * bytes_per_mib;
        usage.consumption = use_of(length);
        usage.energy = energy_of(length);
        usage.sources = {"simulated"};
        usage.gpu_count = wide_gpus;
        for (int index = 0; index < wide_gpus; ++index) {
            const std::string uuid = fmt::format("GPU-{:08x}-{:04x}-4000-8000-000000000000", node, index);
            usage.gpus.push_back({uuid, "NVIDIA H100 80GB HBM3", index, 70, 700,
                                  joules(wide_gpu_watts * length.count()), length, length * 9 / 10, length,
                                  40'000 * bytes_per_mib});
            usage.gpus.back().meter = uuid;
        }
        const std::chrono::seconds each = length / steps;
        for (int step = 0; step < steps; ++step) {
            usage.steps.push_back({std::to_string(step), start + step * each, start + (step + 1) * each, true, 64, 0,
                                   use_of(each), energy_of(each)});
        }
        usage.steps.push_back({"extern", start, usage.until, false, 64, {}, {}, {}});
        if (node == first_node) usage.steps.push_back({"batch", start, usage.until, script_has_ended, 64, 0, {}, {}});
        return usage;
    }

    // A reading every 10 s, between those two times of the run.
    [[nodiscard]] std::vector<Series> series(const NodeUsage& part, std::chrono::seconds from,
                                             std::chrono::seconds to) const {
        std::vector<Series> all;
        const auto add = [&](Metric metric, const std::string& device, std::int64_t value) {
            Series& added = all.emplace_back(Series{metric, device, start + from, {}});
            while (added.end() < start + to) added.points.push_back({added.end() + 10s, value});
        };
        add(Metric::cpu_joules, "package-0", 10 * wide_cpu_watts);
        add(Metric::cpu_milliseconds, "", 600'000);
        add(Metric::memory_bytes, "", 9000 * bytes_per_mib);
        for (const GpuUsage& gpu : part.gpus) {
            add(Metric::gpu_joules, gpu.uuid, 10 * wide_gpu_watts);
            add(Metric::gpu_busy_percent, gpu.uuid, 90);
        }
        return all;
    }
};

}  // namespace sjoule::bench
