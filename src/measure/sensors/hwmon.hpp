#pragma once

#include "measure/sensors/meter.hpp"

// The firmware's ACPI power meters, which hwmon shows.
namespace sjoule {

void discover_acpi_node(const DiscoveryContext& context, Discovery& found);
// NVIDIA Grace has one for each rail, and they nest. It needs the GPUs to have been found.
void discover_grace(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
