#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

// CPU packages and DRAM from the powercap tree, leaving out every zone that overlaps another.
void discover_rapl(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
