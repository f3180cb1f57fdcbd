#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

// AMD GPUs from the driver's own files: by their energy accumulator where its unit is known, else by their power.
void discover_amdgpu(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
