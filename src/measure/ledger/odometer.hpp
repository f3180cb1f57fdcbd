#pragma once

#include <string_view>

#include "core/model/meter.hpp"
#include "core/model/units.hpp"

namespace sjoule {

// A steady value proves nothing, since an idle node's is steady. One that ignores a change of load is frozen.
class FrozenMeterDetector {
public:
    // A BMC may take this long to show a change.
    static constexpr Duration patience = 30s;
    // To follow the meter's name.
    static constexpr std::string_view fault = "reading is frozen, though the load changed";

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
        } else {
            steady_for_ += span;
        }
        // The load may have been on its way when the value moved, so all count as the same until one is a second later.
        if (load && !has_late_load_) {
            has_late_load_ = lowest_load_ && steady_for_ >= 1s;
            lower_to(lowest_load_, load);
            raise_to(highest_load_, load);
        }
        if (load && ignored_for_ < patience) {
            const bool moved = *load - *highest_load_ >= telling.rise || *lowest_load_ - *load >= telling.fall;
            ignored_for_ = moved ? ignored_for_ + span : Duration{};
        }
        return ignored_for_ >= patience;
    }

private:
    std::optional<double> value_;
    Duration steady_for_{};
    bool has_late_load_ = false;
    std::optional<double> lowest_load_;
    std::optional<double> highest_load_;
    Duration ignored_for_{};
};

// Turns one meter's readings into the energy between them: by its counter, across a wrap, or else
// under its power curve. It believes neither further than such a part could go.
class Odometer {
public:
    struct Advance {
        std::optional<Microjoules> energy;  // Empty for a gap, and for the first reading.
        std::string_view fault;             // To follow the meter's name. The power may have served all the same.
    };

    Advance advance(const Reading& reading, const MeterInfo& meter);
    // After a failed read, the next reading is a first one.
    void interrupt() { previous_.reset(); }

    [[nodiscard]] const std::optional<Reading>& latest() const { return previous_; }

private:
    Advance by_counter(const Reading& before, const Reading& after, const MeterInfo& meter);
    Advance by_power(const Reading& before, const Reading& after, const MeterInfo& meter);

    std::optional<Reading> previous_;
    Duration standing_for_{};
    double highest_watts_ = 0;
    FrozenMeterDetector against_utilization_;
    FrozenMeterDetector against_heat_;
};

}  // namespace sjoule
