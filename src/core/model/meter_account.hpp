#pragma once

#include "core/model/units.hpp"

namespace sjoule {

// What a job has been charged from one meter.
struct MeterAccount {
    Microjoules energy;
    Duration involved{};
    Duration known{};
    Duration replaced{};  // Known, but from a stand-in.
    Duration absorbed{};  // Unknown, but within a meter that was read.
    // Jobs under MPS each seem to hold all of a GPU. This is the others' part of it, summed over time.
    Duration lost_to_others{};
};

}  // namespace sjoule
