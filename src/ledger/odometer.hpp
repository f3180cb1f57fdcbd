#pragma once

#include "model/meter.hpp"

namespace sjoule {

// The energy between two readings of a meter: across a wrap, or under its power curve. Empty when
// they cannot tell: a reset, a value out of range, or more power than such a part can draw.
std::optional<Microjoules> energy_between(const Reading& before, const Reading& after, const MeterInfo& meter);

}  // namespace sjoule
