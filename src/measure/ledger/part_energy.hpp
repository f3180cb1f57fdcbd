#pragma once

#include "core/model/units.hpp"

namespace sjoule {

// What one meter read in one interval, less the meters inside it.
struct PartEnergy {
    Microjoules energy;
    Microjoules baseline;  // How much of that it would have drawn on an empty node.
    Duration known{};
    Duration covered{};  // By its own readings, or those of a meter around it.

    std::size_t source = 0;  // The meter itself, or one that stood in.
    Microjoules with_inner;  // All that the source read.
    // False for what is no part now: a stand-in, a meter that has never worked, or a model that a meter covers.
    bool expected = true;
    bool modelled = false;

    // What it probably drew while only a meter around it saw it. This guides how that one is divided, and
    // is never charged.
    Microjoules unseen;
    Microjoules unseen_baseline;
};

}  // namespace sjoule
