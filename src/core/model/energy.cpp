#include "core/model/energy.hpp"

#include <algorithm>

namespace sjoule {

void EnergyShare::charge(Part part, Quality quality, Microjoules baseline, Microjoules above_baseline) {
    const std::optional amount = baseline + above_baseline;
    add_known(by_part.at(index_of(part)), amount);
    add_known(by_quality.at(index_of(quality)), amount);
    held += baseline;
}

EnergyShare& EnergyShare::operator+=(const EnergyShare& other) {
    for (std::size_t i = 0; i < by_part.size(); ++i) add_known(by_part.at(i), other.by_part.at(i));
    for (std::size_t i = 0; i < by_quality.size(); ++i) add_known(by_quality.at(i), other.by_quality.at(i));
    held += other.held;
    add_known(meter, other.meter);
    covered += other.covered;
    covered_whole += other.covered_whole;
    return *this;
}

std::optional<Microjoules> EnergyShare::total() const {
    std::optional<Microjoules> sum;
    for (const auto& part : by_part) add_known(sum, part);
    return sum;
}

NodeBalance& NodeBalance::operator+=(const NodeBalance& other) {
    meter += other.meter;
    jobs += other.jobs;
    idle += other.idle;
    system += other.system;
    estimated += other.estimated;
    covered += other.covered;
    covered_whole += other.covered_whole;
    held += other.held;
    for (std::size_t i = 0; i < by_part.size(); ++i) add_known(by_part.at(i), other.by_part.at(i));
    return *this;
}

NodeBalance LedgerSpan::portion(WallTime since, WallTime until) const {
    if (since <= from && until >= to) return since < to ? balance : NodeBalance{};
    if (until <= from || since >= to) return {};
    const auto cut = [&](std::int64_t amount) -> std::int64_t {
        const auto up_to = [&](WallTime time) {
            const double share = to_seconds(std::clamp(time, from, to) - from) / to_seconds(to - from);
            return std::llround(static_cast<double>(amount) * share);
        };
        return up_to(until) - up_to(since);
    };
    NodeBalance part;
    part.held = {cut(balance.held.value)};
    part.jobs = part.held + Microjoules{cut((balance.jobs - balance.held).value)};
    part.idle = {cut(balance.idle.value)};
    part.system = {cut(balance.system.value)};
    part.meter = part.jobs + part.idle + part.system;
    part.estimated = {cut(balance.estimated.value)};
    part.covered = Duration{cut(balance.covered.count())};
    part.covered_whole = Duration{cut(balance.covered_whole.count())};
    // The largest part takes up the rounding, so that the parts too add up to the meter.
    Microjoules unplaced = part.meter;
    for (std::size_t i = 0; i < part.by_part.size(); ++i) {
        if (const auto amount = balance.by_part.at(i)) part.by_part.at(i) = Microjoules{cut(amount->value)};
        unplaced = unplaced - part.by_part.at(i).value_or(Microjoules{});
    }
    if (auto& largest = *std::max_element(part.by_part.begin(), part.by_part.end())) *largest += unplaced;
    return part;
}

}  // namespace sjoule
