#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

// The whole node's power from its BMC's Redfish service. It does not contact the BMC.
void discover_redfish(const DiscoveryContext& context, Discovery& found);

}  // namespace sjoule
