#pragma once

#include <chrono>

namespace sjoule {

// A change that the hub has made, or was about to make, to the time limit of a job that it slows.
struct LimitExtension {
    std::chrono::minutes original{};
    std::chrono::minutes extended{};

    bool operator==(const LimitExtension&) const = default;
};

}  // namespace sjoule
