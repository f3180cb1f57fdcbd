#pragma once

#include "core/model/time_zone.hpp"

namespace sjoule {

// This process's zone from 2000 to 2100. It comes from the C library, since that is what wrote sacct's times.
TimeZone local_time_zone();

}  // namespace sjoule
