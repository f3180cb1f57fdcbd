#pragma once

#include "model/units.hpp"

namespace sjoule {

inline MonoTime mono_now() { return std::chrono::floor<Duration>(std::chrono::steady_clock::now()); }

inline WallTime wall_now() { return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()); }

}  // namespace sjoule
