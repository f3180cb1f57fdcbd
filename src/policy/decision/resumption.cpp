#include "policy/decision/resumption.hpp"

#include <algorithm>

namespace sjoule {

bool Resumption::holds_after(double value, double average, double threshold) {
    // A rise by less than this part of the way to the threshold is noise, or under a tenth of a tick's work.
    constexpr double least_rise = 0.1;
    const double over = value - threshold;
    if (!holds_) {
        // The work may have begun at any moment in this tick, so the idle part of the tick must not count against it.
        // That is forgiven only when a sum begins. Otherwise each of a run of blips would earn it anew.
        const bool has_risen = over + shortfall_before_ > least_rise * shortfall_before_;
        surplus_ = has_risen ? shortfall_before_ : 0;
    }
    surplus_ += over;
    shortfall_before_ = std::max(-over, 0.0);
    // Once the average has recovered, so has the job. Hours of good work must not pay for hours of idling after them.
    holds_ = average < threshold && (surplus_ > 0 || over >= 0);
    return holds_;
}

}  // namespace sjoule
