#pragma once

#include "core/model/result.hpp"
#include "core/model/units.hpp"

namespace sjoule {

// Watts from a BMC's running total, whose step and pace of change are stated nowhere and must be observed.
class EnergyTotal {
public:
    // The mean since the last call. An error completes "the total ...".
    Result<double> watts(MonoTime now, double total_joules);
    // The mean over a time without readings is not the power now.
    void interrupt() { last_.reset(); }

private:
    struct Sample {
        MonoTime at;
        double joules = 0;
    };

    std::optional<Sample> last_;
    std::int64_t step_joules_ = 0;  // The largest that divides every total so far.
    MonoTime distrusted_until_;
};

}  // namespace sjoule
