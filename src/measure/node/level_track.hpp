#pragma once

#include <cmath>
#include <optional>
#include <utility>

#include "core/model/units.hpp"

namespace sjoule {

// The level to which a job has been slowed, as a mean over each row of its series.
class LevelTrack {
public:
    void set(double level, MonoTime now) {
        add_until(now);
        level_ = level;
        is_followed_ = true;
    }

    // Empty for a job whose level has never been set.
    std::optional<std::int64_t> take_percent(MonoTime from, MonoTime to) {
        add_until(to);
        const double lost = std::exchange(lost_seconds_, 0) / to_seconds(to - from);
        return is_followed_ ? std::optional<std::int64_t>{std::llround(100 * (1 - std::min(lost, 1.0)))} : std::nullopt;
    }

private:
    void add_until(MonoTime time) {
        if (time > until_) lost_seconds_ += (1 - level_) * to_seconds(time - std::exchange(until_, time));
    }

    double level_ = 1;
    bool is_followed_ = false;
    MonoTime until_;
    double lost_seconds_ = 0;
};

}  // namespace sjoule
