#pragma once

#include "sensors/meter.hpp"

namespace sjoule {

// This machine, with $SJOULE_SYSROOT before the paths of its meters and CPU type.
Surroundings local_surroundings(const PowerSettings& power);

Discovery discover_meters(const Surroundings& surroundings);

}  // namespace sjoule
