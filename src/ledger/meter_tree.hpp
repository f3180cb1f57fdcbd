#pragma once

#include <vector>

#include "ledger/split.hpp"
#include "ledger/track.hpp"
#include "model/meter.hpp"

namespace sjoule {

// A node's meters, each on its own clock, cut into parts that do not overlap.
class MeterTree {
public:
    explicit MeterTree(std::vector<MeterInfo> meters);

    [[nodiscard]] const std::vector<MeterInfo>& meters() const { return meters_; }

    void record(std::size_t meter, const Reading& reading);
    void record_failure(std::size_t meter, MonoTime at);
    [[nodiscard]] bool all_reach(MonoTime time) const;

    // Each meter less those inside it. Periods must follow one another, and are then forgotten.
    std::vector<PartEnergy> take_parts(MonoTime from, MonoTime to);

private:
    struct State {
        Track track;
        std::optional<Reading> previous;
        Microjoules owed;  // What the inner meters have shown and this one has not yet.
        Duration owing_for{};
    };

    static void take_out_inner(State& state, PartEnergy& part, Microjoules inner, Duration length);

    std::vector<MeterInfo> meters_;
    std::vector<State> states_;
};

}  // namespace sjoule
