#pragma once

#include "core/model/meter.hpp"
#include "measure/ledger/freeze_watch.hpp"

namespace sjoule {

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
    FreezeWatch against_utilization_;
    FreezeWatch against_heat_;
};

}  // namespace sjoule
