#include "measure/sensors/energy_total.hpp"

#include <numeric>

namespace sjoule {
namespace {

// Rounding then moves a reading by 2% at most.
constexpr double fewest_steps = 50;
// Above this, a double no longer holds whole joules.
constexpr double largest_total = 9e15;
// Using only the intervals in which a slow total moved would overstate the power.
constexpr Duration distrust_lasts = 10min;
// Over less, the BMC's delay in answering would be much of the span.
constexpr Duration shortest_span = 900ms;

}  // namespace

Result<double> EnergyTotal::watts(MonoTime now, double total_joules) {
    constexpr auto too_early = "needs another reading before it gives watts";
    if (total_joules > largest_total) return fail("is too large to be true");
    if (last_ && now - last_->at < shortest_span) return fail(too_early);
    step_joules_ = std::gcd(step_joules_, std::llround(total_joules));
    const auto before = std::exchange(last_, Sample{now, total_joules});
    if (!before || total_joules < before->joules) return fail(too_early);
    const double risen = total_joules - before->joules;
    const auto step = static_cast<double>(step_joules_);
    if (risen < fewest_steps) distrusted_until_ = now + distrust_lasts;
    if (now < distrusted_until_ || risen < fewest_steps * step) {
        return fail("moves too seldom or in steps too large to give watts. Raise redfish.interval, or try IPMI");
    }
    return risen / to_seconds(now - before->at);
}

}  // namespace sjoule
