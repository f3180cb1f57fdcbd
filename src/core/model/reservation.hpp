#pragma once

#include <string>

#include "core/model/units.hpp"

namespace sjoule {

// One of Slurm's advance reservations, such as for maintenance.
struct Reservation {
    WallTime start;
    std::string hostlist;

    bool operator==(const Reservation&) const = default;
};

}  // namespace sjoule
