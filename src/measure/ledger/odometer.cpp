#include "measure/ledger/odometer.hpp"

#include <algorithm>
#include <limits>

namespace sjoule {
namespace {

// Counters move in steps of up to 100 ms, and a part that is on never draws nothing.
constexpr Duration longest_standstill = 900ms;
// A fall is a wrap only if that takes no more than this, or than twice the most that the meter has shown.
constexpr double believable_watts_across_wrap = 1000;

constexpr std::string_view restarted = "counter started anew";
constexpr std::string_view absurd = "reading is more than could be drawn";

double absurd_watts(const MeterInfo& meter) { return meter.part == Part::rest || meter.modelled ? 30'000 : 3'000; }

std::optional<double> mean_of(const GpuActivities& gpus, std::optional<double> GpuActivity::* field) {
    std::optional<double> sum;
    for (const auto& [uuid, gpu] : gpus) add_known(sum, gpu.*field);
    return sum ? std::optional{*sum / static_cast<double>(gpus.size())} : std::nullopt;
}

}  // namespace

Odometer::Advance Odometer::by_counter(const Reading& before, const Reading& after, const MeterInfo& meter) {
    const Microjoules first = *before.counter;
    const Microjoules last = *after.counter;
    const bool fell = last < first;
    if (std::min(first, last).value < 0 || std::max(first, last) > meter.wraps_at.value_or(std::max(first, last))) {
        return {{}, "counter is outside its range"};
    }
    if (before.counter_epoch != after.counter_epoch || (fell && !meter.wraps_at)) return {{}, restarted};
    const Microjoules energy = fell ? *meter.wraps_at - first + last : last - first;

    const Duration span = after.at - before.at;
    const bool stood = standing_for_ > longest_standstill;
    standing_for_ = energy.value == 0 && !meter.modelled ? standing_for_ + span : Duration{};
    // The first move after a standstill may make up for all of it, so that is not believed either.
    if (stood || standing_for_ > longest_standstill) return {{}, "counter stands still"};

    // A short span may catch the steps of a longer one.
    const double watts = static_cast<double>(energy.value) / static_cast<double>((span + 250ms).count());
    if (fell && watts > std::max(believable_watts_across_wrap, 2 * highest_watts_)) return {{}, restarted};
    if (watts > absurd_watts(meter)) return {{}, absurd};
    highest_watts_ = std::max(highest_watts_, watts);
    return {energy, {}};
}

Odometer::Advance Odometer::by_power(const Reading& before, const Reading& after, const MeterInfo& meter) {
    for (const double watts : {*after.watts, *before.watts}) {
        if (watts <= 0) return {{}, "reading is 0 W, as from a meter that is not there"};
        if (std::isnan(watts) || watts >= absurd_watts(meter)) return {{}, absurd};
    }
    const Duration span = after.at - before.at;
    // A GPU cools for minutes at its idle power, so only warming tells.
    constexpr double never = std::numeric_limits<double>::infinity();
    // The watts are of this moment, and need not follow a mean over the span.
    const auto work = mean_of(after.gpus, &GpuActivity::momentary_utilization);
    const bool ignores_work = against_utilization_.frozen(*after.watts, work, {0.5, 0.5}, span);
    const bool ignores_heat =
        against_heat_.frozen(*after.watts, mean_of(after.gpus, &GpuActivity::celsius), {8, never}, span);
    if (!meter.modelled && (ignores_work || ignores_heat)) return {{}, FrozenMeterDetector::fault};
    return {energy_at((*before.watts + *after.watts) / 2, span), {}};
}

Odometer::Advance Odometer::advance(const Reading& reading, const MeterInfo& meter) {
    const auto before = std::exchange(previous_, reading);
    if (!before) return {};
    Advance counted;
    if (before->counter && reading.counter) counted = by_counter(*before, reading, meter);
    if (!before->watts || !reading.watts) return counted;
    // Also when the counter serves, so that a frozen power is known for that before it is needed.
    Advance integrated = by_power(*before, reading, meter);
    // A GPU's counter adds up its power sensor, so it may run on evenly at the frozen value.
    const double frozen_joules = *reading.watts * to_seconds(reading.at - before->at);
    const bool is_frozen_too = counted.energy && integrated.fault == FrozenMeterDetector::fault &&
                               std::abs(to_joules(*counted.energy) - frozen_joules) <= 0.15 * frozen_joules;
    if (counted.energy && !is_frozen_too) return counted;
    if (integrated.fault.empty()) integrated.fault = counted.fault;
    return integrated;
}

}  // namespace sjoule
