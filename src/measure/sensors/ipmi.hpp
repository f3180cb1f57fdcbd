#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

// The whole node's power from its BMC, over the LAN or through the kernel's device. It does not contact the BMC.
void discover_ipmi(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
