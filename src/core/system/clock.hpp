#pragma once

#include "core/model/units.hpp"

namespace sjoule {

inline MonoTime mono_now() { return std::chrono::floor<Duration>(std::chrono::steady_clock::now()); }

inline WallTime wall_now() { return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()); }

// The machine's clocks, for code that a test runs in simulated time by overriding them.
class Clock {
public:
    Clock() = default;
    Clock(const Clock&) = delete;
    Clock& operator=(const Clock&) = delete;
    virtual ~Clock() = default;

    [[nodiscard]] virtual MonoTime mono() const { return mono_now(); }
    [[nodiscard]] virtual WallTime wall() const { return wall_now(); }
};

}  // namespace sjoule
