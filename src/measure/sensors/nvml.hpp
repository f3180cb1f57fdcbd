#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

// NVIDIA GPUs, by their energy counter, else their power, else a model of their utilisation.
void discover_nvml(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
