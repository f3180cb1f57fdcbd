#include "measure/ledger/meter_tree.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// A BMC averages and answers late, but one that stays below its own parts for this long is wrong.
constexpr Duration longest_lag = 60s;
// Counters move in steps, so a shorter interval says little of power.
constexpr Duration long_enough_for_watts = 500ms;

double mean_watts(Microjoules energy, Duration length) {
    return static_cast<double>(energy.value) / static_cast<double>(length.count());
}

Microjoules at_least_zero(Microjoules energy) { return std::max(energy, Microjoules{}); }

}  // namespace

MeterTree::MeterTree(std::vector<MeterInfo> meters) : meters_{std::move(meters)}, states_(meters_.size()) {
    std::vector<int> depths(meters_.size());
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        const MeterInfo& info = meters_[meter];
        for (auto outer = info.parent; outer; outer = meters_.at(*outer).parent) ++depths[meter];
        if (!info.stands_in_for) inner_first_.push_back(meter);
        const auto outer = info.stands_in_for ? info.stands_in_for : info.parent;
        if (!outer) continue;
        auto& sources = states_.at(*outer).sources;
        if (sources.empty()) sources.push_back(*outer);
        if (info.stands_in_for) sources.push_back(meter);
    }
    std::stable_sort(inner_first_.begin(), inner_first_.end(), [&](auto a, auto b) { return depths[a] > depths[b]; });
}

void MeterTree::offer_baseline(std::size_t meter, double watts, BaselineOrigin origin) {
    if (origin >= meters_.at(meter).idle_origin) replace_baseline(meter, watts, origin);
}

void MeterTree::replace_baseline(std::size_t meter, double watts, BaselineOrigin origin) {
    MeterInfo& info = meters_.at(meter);
    if (info.modelled) return;
    info.idle_watts = watts;
    info.idle_origin = origin;
}

void MeterTree::record(std::size_t meter, const Reading& reading) {
    State& state = states_.at(meter);
    const auto [energy, fault] = state.odometer.advance(reading, meters_[meter]);
    state.track.add(reading.at, energy ? std::optional{energy->value} : std::nullopt);
    state.reading_fault = fault;
    if (energy.value_or(Microjoules{}).value > 0) meters_[meter].unproven = false;
}

void MeterTree::record_failure(std::size_t meter, MonoTime at) {
    State& state = states_.at(meter);
    state.track.add(at, std::nullopt);
    state.odometer.interrupt();
    state.reading_fault = state.comparison_fault = {};
}

std::optional<Reading> MeterTree::counter_at(std::size_t meter, MonoTime time) const {
    const State& state = states_.at(meter);
    const auto& latest = state.odometer.latest();
    if (!latest || !latest->counter || latest->at < time || !fault(meter).empty()) return std::nullopt;
    const Track::Amount since = state.track.between(time, latest->at);
    if (since.known < latest->at - time) return std::nullopt;
    Microjoules counter = *latest->counter - Microjoules{since.value};
    if (counter.value < 0) counter += meters_[meter].wraps_at.value_or(Microjoules{});
    return Reading{time, counter, std::nullopt, {}, latest->counter_epoch};
}

void MeterTree::resume(std::size_t meter, const Reading& earlier, Duration gap) {
    const MeterInfo& info = meters_.at(meter);
    const double most_watts = info.part == Part::cpu || info.part == Part::dram ? 1000 : 10'000;
    record(meter, earlier);
    if (!info.wraps_at || energy_at(most_watts, gap) < *info.wraps_at) states_[meter].track.trust_next_span(gap);
}

void MeterTree::release(std::size_t meter, MonoTime from) {
    states_.at(meter).released_from = from;
    states_[meter].released_until = MonoTime::max();
}

bool MeterTree::is_released_at(std::size_t meter, MonoTime time) const {
    const State& state = states_.at(meter);
    return state.released_from && time > *state.released_from && time <= state.released_until;
}

std::string_view MeterTree::fault(std::size_t meter) const {
    const State& state = states_.at(meter);
    return state.reading_fault.empty() ? state.comparison_fault : state.reading_fault;
}

bool MeterTree::is_busy(std::size_t meter) const {
    const auto& reading = states_.at(meter).odometer.latest();
    return reading && !states_[meter].released && std::ranges::any_of(reading->gpus, [](const auto& entry) {
               const GpuActivity& gpu = entry.second;
               return std::max({gpu.utilization, gpu.momentary_utilization, gpu.sm_activity}) > 0.02;
           });
}

bool MeterTree::any_gpu_is_busy() const {
    for (std::size_t meter = 0; meter < states_.size(); ++meter) {
        if (is_busy(meter)) return true;
    }
    return false;
}

// Empty if the source cannot be believed. A hole rules it out too, as it cannot be compared with what is inside.
std::optional<Microjoules> MeterTree::remainder_of(std::size_t source, Track::Amount read, const Inside& inside,
                                                   Duration length) {
    State& state = states_[source];
    if (read.known < length) {
        state.owed = {};
        return std::nullopt;
    }
    const Microjoules beyond_inner = Microjoules{read.value} - inside.metered;
    const Microjoules remainder = at_least_zero(beyond_inner - state.owed);
    state.owed = remainder - (beyond_inner - state.owed);
    if (beyond_inner < energy_at(meters_[source].least_own_watts, length)) {
        state.short_for += length;
    } else if (state.owed.value == 0) {
        state.short_for = {};
    }

    state.comparison_fault = {};
    if (state.short_for > longest_lag) state.comparison_fault = "reading stays below those of the parts inside it";
    if (const auto& latest = state.odometer.latest(); latest && latest->watts) {
        const double telling = std::max(50.0, 0.2 * *latest->watts);
        std::optional<double> load;
        if (length >= long_enough_for_watts) load = mean_watts(inside.metered + inside.unseen, length);
        if (state.against_inner.frozen(*latest->watts, load, {telling, telling}, length)) {
            state.comparison_fault = FrozenMeterDetector::fault;
        }
    }
    if (state.comparison_fault.empty()) return remainder;
    state.owed = {};
    return std::nullopt;
}

PartEnergy MeterTree::outer_part(std::size_t meter, const std::vector<Track::Amount>& read, const Inside& inside,
                                 Duration length) {
    PartEnergy part;
    part.source = meter;
    part.expected = false;
    // Stand-ins are judged while they wait too, so that a bad one is known before it is needed.
    for (const std::size_t source : states_[meter].sources) {
        const auto remainder = remainder_of(source, read[source], inside, length);
        part.expected = part.expected || (proven(source) && !states_[source].released);
        if (!remainder || part.known == length) continue;
        part.energy = *remainder;
        part.known = length;
        part.source = source;
        part.with_inner = {read[source].value};
    }
    const MeterInfo& info = meters_[meter];
    // No rule of thumb gives a node's idle power. Until it is known, all is baseline that no work accounts for.
    const bool unknown = info.part == Part::rest && info.idle_origin == BaselineOrigin::assumed;
    const Microjoules baseline = unknown ? part.energy - (inside.unseen - inside.unseen_idle)
                                         : energy_at(info.idle_watts, length) - inside.metered_idle;
    part.baseline = std::clamp(baseline, Microjoules{}, part.energy);
    if (info.parent)
        guess_unseen(meter, mean_watts(at_least_zero(baseline - inside.unseen_idle), length), length, part);
    return part;
}

void MeterTree::guess_unseen(std::size_t meter, double idle_watts, Duration length, PartEnergy& part) {
    double& last_watts = states_[meter].last_watts;
    if (part.known >= long_enough_for_watts && part.energy.value > 0) last_watts = mean_watts(part.energy, part.known);
    part.unseen_baseline = energy_at(idle_watts, length - part.known);
    part.unseen = std::max(part.unseen_baseline, energy_at(last_watts, length - part.known));
}

PartEnergy MeterTree::lone_part(std::size_t meter, Track::Amount read, Duration length) {
    const MeterInfo& info = meters_[meter];
    PartEnergy part;
    part.source = meter;
    part.expected = proven(meter);
    if (!part.expected) return part;
    part.modelled = info.modelled || states_[meter].released;
    if (states_[meter].released)
        read = {energy_at(std::max(info.idle_watts, states_[meter].released_watts), length).value, length};
    part.energy = part.with_inner = {read.value};
    part.known = read.known;
    part.baseline = std::min(part.energy, energy_at(info.idle_watts, read.known));

    guess_unseen(meter, info.idle_watts, length, part);
    if (part.modelled) {
        part.unseen += part.energy;
        part.unseen_baseline += part.baseline;
    }
    return part;
}

// A model gives way to a meter around it, and only such a meter has use for what was unseen.
void MeterTree::cover_from_outside(std::vector<PartEnergy>& parts) const {
    for (const std::size_t meter : std::vector(inner_first_.rbegin(), inner_first_.rend())) {
        PartEnergy& part = parts[meter];
        const auto outer = meters_[meter].parent;
        const Duration from_outside = outer ? parts[*outer].covered : Duration{};
        part.covered = std::max(part.known, from_outside);
        if (from_outside == Duration{}) {
            part.unseen = part.unseen_baseline = {};
        } else if (part.modelled) {
            part.energy = part.baseline = part.with_inner = {};
            part.known = {};
            part.expected = false;
        }
    }
}

std::vector<PartEnergy> MeterTree::take_parts(MonoTime from, MonoTime to) {
    std::vector<Track::Amount> read;
    read.reserve(states_.size());
    for (State& state : states_) {
        state.released = is_released_at(read.size(), to);
        read.push_back(state.track.between(from, to));
        state.track.forget_before(to);
    }
    PartEnergy stand_in;
    stand_in.expected = false;
    std::vector parts(meters_.size(), stand_in);
    std::vector<Inside> insides(meters_.size());
    for (const std::size_t meter : inner_first_) {
        const MeterInfo& info = meters_[meter];
        const bool alone = states_[meter].sources.empty();
        Inside all = insides[meter];
        const PartEnergy& part = parts[meter] =
            alone ? lone_part(meter, read[meter], to - from) : outer_part(meter, read, all, to - from);
        if (!info.parent) continue;

        if (!alone && part.known > Duration{}) all.unseen = all.unseen_idle = {};
        Inside& outer = insides[*info.parent];
        outer.metered += all.metered + (part.modelled ? Microjoules{} : part.energy);
        outer.metered_idle += all.metered_idle + (part.modelled ? Microjoules{} : part.baseline);
        outer.unseen += all.unseen + part.unseen;
        outer.unseen_idle += all.unseen_idle + part.unseen_baseline;
    }
    cover_from_outside(parts);
    return parts;
}

}  // namespace sjoule
