#pragma once

#include "core/model/finding.hpp"
#include "measure/sensors/meter.hpp"

namespace sjoule {

// What each meter reads over a second, and why each other source gave none. It waits only so long for any.
Findings check_meters(const Discovery& found, bool as_root);

}  // namespace sjoule
