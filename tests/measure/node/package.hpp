#pragma once

#include "measure/ledger/steady_node.hpp"
#include "measure/node/hardware.hpp"

namespace sjoule::test {

inline MeterInfo named(MeterInfo info, const std::string& name, const std::string& source) {
    info.name = name;
    info.source = source;
    return info;
}

// A two-core package at 150 W, of which 50 are its baseline, on a clock that the test turns.
class Package final : public Meter {
public:
    explicit Package(const MonoTime& now) : Meter{named(meter(Part::cpu, 50, 0), "package-0", "RAPL")}, now_{now} {
        edit_info().wraps_at = range;
    }

    Result<Reading> read() override {
        if (broken) return fail("package-0 is broken");
        const Microjoules drawn = energy_at(150, now_.time_since_epoch());
        return Reading{now_, range ? Microjoules{drawn.value % range->value} : drawn, {}, {}};
    }

    bool broken = false;
    std::optional<Microjoules> range = joules(2000);

private:
    const MonoTime& now_;
};

inline Hardware two_cores(std::vector<std::shared_ptr<Meter>> meters) {
    Hardware hardware{{}, {{2}, 1}, [] { return std::optional{Duration{}}; }};
    hardware.found.meters = std::move(meters);
    return hardware;
}

}  // namespace sjoule::test
