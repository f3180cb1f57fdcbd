#pragma once

#include "model/units.hpp"

namespace sjoule {

// A steady value proves nothing, since an idle node's is steady. One that ignores a change of load is frozen.
class FreezeWatch {
public:
    // A BMC may take this long to show a change.
    static constexpr Duration patience = 30s;

    // How far the load must have moved, since the value last did, for the value to have had to follow.
    struct Change {
        double rise = 0;
        double fall = 0;
    };

    // `span` is the time since the last call. It stays frozen until the value moves.
    bool frozen(double value, std::optional<double> load, Change telling, Duration span) {
        if (value != value_) {
            *this = {};
            value_ = value;
        }
        if (!load_at_change_) load_at_change_ = load;
        if (load && ignored_for_ < patience) {
            const double moved = *load - *load_at_change_;
            ignored_for_ = moved >= telling.rise || -moved >= telling.fall ? ignored_for_ + span : Duration{};
        }
        return ignored_for_ >= patience;
    }

private:
    std::optional<double> value_;
    std::optional<double> load_at_change_;
    Duration ignored_for_{};
};

}  // namespace sjoule
