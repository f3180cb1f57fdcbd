#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

void discover_cray_node(const DiscoveryContext& context, Discovery& found);
// Its CPU and memory counters, for whichever of those has no meter yet. Its accelerator counters are not
// used, since nothing says which GPU each is.
void discover_cray_parts(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
