#pragma once

#include <cstdio>
#include <cstdlib>

namespace sjoule {

// libFuzzer keeps the input with which a target aborts.
inline void require(bool holds, const char* promise) {
    if (holds) return;
    static_cast<void>(std::fprintf(stderr, "broken promise: %s\n", promise));
    std::abort();
}

}  // namespace sjoule
