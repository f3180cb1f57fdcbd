#pragma once

#include "sensors/cpu.hpp"
#include "sensors/meter.hpp"

// Idle and peak watts by type of hardware: baselines for meters, and the estimate where there is none.
namespace sjoule {

struct PowerRange {
    double idle_watts = 0;
    double peak_watts = 0;
};

// For all of the node's sockets together.
PowerRange cpu_power_range(const Surroundings& surroundings);
double dram_idle_watts_per_socket(const Surroundings& surroundings);
PowerRange gpu_power_range(const GpuDevice& gpu, const PowerSettings& power);

// Adds a modelled CPU, and a note that says so, unless a meter covers the CPU.
void model_unmetered_cpu(const Surroundings& surroundings, NodeCpuTime cpu_time, Discovery& found);

}  // namespace sjoule
