#pragma once

#include "measure/sensors/cpu.hpp"
#include "measure/sensors/meter.hpp"

namespace sjoule {

// This machine, with $SJOULE_SYSROOT before the paths of its meters and CPU type.
DiscoveryContext local_surroundings(const Settings& settings);

// Every meter, a model for a CPU that has none, and which lies within which.
Discovery discover_meters(const DiscoveryContext& context, const NodeCpuTime& cpu_time);

}  // namespace sjoule
