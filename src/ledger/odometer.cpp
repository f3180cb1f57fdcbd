#include "ledger/odometer.hpp"

namespace sjoule {
namespace {

std::optional<Microjoules> counted(Microjoules before, Microjoules after, std::optional<Microjoules> range) {
    if (before.value < 0 || after.value < 0) return std::nullopt;
    if (range && (before > *range || after > *range)) return std::nullopt;
    if (after >= before) return after - before;
    if (!range) return std::nullopt;
    return *range - before + after;
}

}  // namespace

std::optional<Microjoules> energy_between(const Reading& before, const Reading& after, const MeterInfo& meter) {
    const double absurd_watts = meter.part == Part::rest || meter.modelled ? 50'000 : 3'000;
    const Duration span = after.at - before.at;
    if (before.counter && after.counter) {
        const auto energy = counted(*before.counter, *after.counter, meter.wraps_at);
        // Counters advance in steps, so a short span may catch the energy of a longer one.
        if (energy && *energy > energy_at(absurd_watts, span + 1s)) return std::nullopt;
        return energy;
    }
    const auto plausible = [&](std::optional<double> watts) { return watts && *watts > 0 && *watts < absurd_watts; };
    if (!plausible(before.watts) || !plausible(after.watts)) return std::nullopt;
    return energy_at((*before.watts + *after.watts) / 2, span);
}

}  // namespace sjoule
