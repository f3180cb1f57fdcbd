#pragma once

#include "core/model/gpu_types.hpp"
#include "measure/sensors/cpu.hpp"
#include "measure/sensors/meter.hpp"

// Idle and peak watts by type of hardware: baselines for meters, and the estimate where there is none.
namespace sjoule {

PowerRange gpu_power_range(const GpuDevice& gpu, const PowerSettings& power);

void assume_idle_watts(MeterInfo& meter, double watts, bool configured);
// A GPU board's meter, with its baseline. `range` is the whole board's.
MeterInfo describe_gpu_meter(const GpuDevice& gpu, std::string source, PowerRange range, const PowerSettings& power);
// A meter of `sockets` whole sockets, or of their memory.
MeterInfo describe_cpu_meter(std::string name, std::string source, double sockets, const DiscoveryContext& context);
MeterInfo describe_dram_meter(std::string name, std::string source, double sockets, const DiscoveryContext& context);
MeterInfo describe_module_meter(std::string source, std::size_t socket, const DiscoveryContext& context);

// Adds a modelled CPU unless the CPU has a meter of its own. The ledger charges it only while no meter covers it.
void model_unmetered_cpu(const DiscoveryContext& context, NodeCpuTime cpu_time, Discovery& found);

}  // namespace sjoule
