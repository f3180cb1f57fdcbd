#pragma once

#include "core/model/units.hpp"

namespace sjoule {

// Dates monotonic times by the wall clock as it stood at one moment.
struct ClockPair {
    std::chrono::milliseconds wall_less_mono{};

    [[nodiscard]] WallTime date(MonoTime time) const {
        return WallTime{std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()) + wall_less_mono};
    }
    [[nodiscard]] MonoTime mono(WallTime time) const { return MonoTime{time.time_since_epoch() - wall_less_mono}; }
    // The first time after `after` that the wall clock shows a multiple of `step`, as on every other node.
    [[nodiscard]] MonoTime next_multiple(MonoTime after, Duration step) const {
        return after + step - (after.time_since_epoch() + wall_less_mono) % step;
    }
};

}  // namespace sjoule
