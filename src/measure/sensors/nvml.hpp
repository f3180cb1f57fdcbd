#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

// NVIDIA GPUs, by their energy counter, else their power, else a model of their utilisation.
void discover_nvml(const Surroundings& surroundings, Discovery& found);

}  // namespace sjoule
