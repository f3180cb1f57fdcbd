#include "model/energy.hpp"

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
    return *this;
}

}  // namespace sjoule
