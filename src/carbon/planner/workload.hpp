#pragma once

#include <string>
#include <vector>

#include "core/model/units.hpp"

namespace sjoule {

// A job of the past, to be replayed.
struct TraceJob {
    WallTime submit;
    std::chrono::seconds run{};
    std::chrono::seconds limit{};  // At least `run`.
    std::int64_t size = 1;         // In the cluster's units: CPUs, GPUs or nodes.
    double watts = 0;
    std::string user{};
    std::string name{};
};

}  // namespace sjoule
