#include "ledger/meter_tree.hpp"

#include <algorithm>

#include "ledger/odometer.hpp"

namespace sjoule {

// A BMC averages and answers late, but one that stays below its own parts for this long is wrong.
constexpr Duration longest_lag = 60s;

MeterTree::MeterTree(std::vector<MeterInfo> meters) : meters_{std::move(meters)}, states_(meters_.size()) {}

void MeterTree::record(std::size_t meter, const Reading& reading) {
    State& state = states_.at(meter);
    const auto energy = state.previous ? energy_between(*state.previous, reading, meters_[meter]) : std::nullopt;
    state.track.add(reading.at, energy ? std::optional{energy->value} : std::nullopt);
    state.previous = reading;
}

void MeterTree::record_failure(std::size_t meter, MonoTime at) {
    State& state = states_.at(meter);
    state.track.add(at, std::nullopt);
    state.previous.reset();
}

bool MeterTree::all_reach(MonoTime time) const {
    return std::all_of(states_.begin(), states_.end(), [&](const State& state) { return state.track.reaches(time); });
}

void MeterTree::take_out_inner(State& state, PartEnergy& part, Microjoules inner, Duration length) {
    const Microjoules remainder = part.energy - inner - state.owed;
    part.energy = std::max(remainder, Microjoules{});
    state.owed = part.energy - remainder;
    state.owing_for = state.owed.value > 0 ? state.owing_for + length : Duration{};
    if (state.owing_for > longest_lag) {
        state.owed = {};
        part.known = {};
    }
}

std::vector<PartEnergy> MeterTree::take_parts(MonoTime from, MonoTime to) {
    std::vector<PartEnergy> parts;
    for (State& state : states_) {
        const auto amount = state.track.between(from, to);
        state.track.forget_before(to);
        parts.push_back({{amount.value}, amount.known});
    }
    // An outer meter with a hole cannot be compared with the meters inside it.
    const Duration length = to - from;
    for (const MeterInfo& meter : meters_) {
        if (meter.parent && parts[*meter.parent].known < length) parts[*meter.parent] = {};
    }
    std::vector<std::optional<Microjoules>> inner(meters_.size());
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        auto outer = meters_[meter].parent;
        while (outer && parts[*outer].known < length) outer = meters_[*outer].parent;
        if (outer) add_known(inner[*outer], std::optional{parts[meter].energy});
    }
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        if (inner[meter]) take_out_inner(states_[meter], parts[meter], *inner[meter], length);
    }
    return parts;
}

}  // namespace sjoule
