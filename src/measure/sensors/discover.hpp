#pragma once

#include "measure/sensors/cpu.hpp"
#include "measure/sensors/meter.hpp"

namespace sjoule {

// This machine, with $SJOULE_SYSROOT before the paths of its meters and CPU type.
DiscoveryContext local_discovery_context(const Settings& settings);

// Every meter, a model for a CPU that has none, and which lies within which.
Discovery discover_meters(const DiscoveryContext& context, const NodeCpuTime& cpu_time);

// Each source below adds its meters to `found`, or the reason why it has none.

// CPU packages and DRAM from the powercap tree, leaving out every zone that overlaps another.
void discover_rapl(const DiscoveryContext& context, Discovery& found);

// NVIDIA GPUs, by their energy counter, else their power, else a model of their utilisation.
void discover_nvml(const DiscoveryContext& context, Discovery& found);

// AMD GPUs from the driver's own files: by their energy accumulator where its unit is known, else by their power.
void discover_amdgpu(const DiscoveryContext& context, Discovery& found);

// The firmware's ACPI power meters, which hwmon shows.
void discover_acpi_node(const DiscoveryContext& context, Discovery& found);
// NVIDIA Grace has one for each rail, and they nest. It needs the GPUs to have been found.
void discover_grace(const DiscoveryContext& context, Discovery& found);

// The whole node's energy from a Cray's pm_counters.
void discover_cray_node(const DiscoveryContext& context, Discovery& found);
// Its CPU and memory counters, for whichever of those has no meter yet. Its accelerator counters are not
// used, since nothing says which GPU each is.
void discover_cray_parts(const DiscoveryContext& context, Discovery& found);

// The whole node's power from its BMC, over the LAN or through the kernel's device. It does not contact the BMC.
void discover_ipmi(const DiscoveryContext& context, Discovery& found);

// The whole node's power from its BMC's Redfish service. It does not contact the BMC.
void discover_redfish(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
