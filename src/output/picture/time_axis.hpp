#pragma once

#include <string>
#include <vector>

namespace sjoule {

struct TimeTick {
    double seconds = 0;
    std::string label;
};

// Round times since the start, from 0.
std::vector<TimeTick> time_ticks(double seconds, int most);

}  // namespace sjoule
