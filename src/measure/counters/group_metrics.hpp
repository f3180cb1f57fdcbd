#pragma once

#include <map>

#include "core/model/counters.hpp"

namespace sjoule {

// What LIKWID read of a performance group.
struct GroupReading {
    std::vector<std::pair<std::string, std::string>> formulas;  // After each metric's name.
    // By register, and then by CPU. One CPU of each socket has the socket's counts. NaN could not be programmed.
    std::map<std::string, std::vector<double>, std::less<>> counts;
    double seconds = 0;
    double clock_hertz = 0;
};

// Each formula is applied to the sums over all CPUs, so that an idle core does not weigh on a ratio.
StepCounters metrics_of(const GroupReading& reading, bool holds_whole_sockets);

}  // namespace sjoule
