#pragma once

#include <vector>

#include "core/model/units.hpp"
#include "measure/ledger/odometer.hpp"
#include "measure/ledger/track.hpp"

namespace sjoule {

// What one meter read in one interval, less the meters inside it.
struct PartEnergy {
    Microjoules energy;
    Microjoules baseline;  // How much of that it would have drawn on an empty node.
    Duration known{};
    Duration covered{};  // By its own readings, or those of a meter around it.

    std::size_t source = 0;  // The meter itself, or one that stood in.
    Microjoules with_inner;  // All that the source read.
    // False for what is no part now: a stand-in, a meter that has never worked, or a model that a meter covers.
    bool expected = true;
    bool modelled = false;

    // What it probably drew while only a meter around it saw it. This guides how that one is divided, and
    // is never charged.
    Microjoules unseen;
    Microjoules unseen_baseline;
};

// A node's meters, each on its own clock, cut into parts that do not overlap.
class MeterTree {
public:
    explicit MeterTree(std::vector<MeterInfo> meters);

    [[nodiscard]] const std::vector<MeterInfo>& meters() const { return meters_; }
    // Every meter that is not a stand-in, each before the one that contains it.
    [[nodiscard]] const std::vector<std::size_t>& inner_first() const { return inner_first_; }
    // Passed over if the meter's baseline has a stronger origin.
    void offer_baseline(std::size_t meter, double watts, BaselineOrigin origin);
    void replace_baseline(std::size_t meter, double watts, BaselineOrigin origin);

    void record(std::size_t meter, const Reading& reading);
    void record_failure(std::size_t meter, MonoTime at);
    // Its counter as it stood at a time that is not yet forgotten. Empty if it has none, or has failed since.
    [[nodiscard]] std::optional<Reading> counter_at(std::size_t meter, MonoTime time) const;
    // Takes such a reading as its first, and believes the next one within `gap`, unless it may have wrapped twice.
    void resume(std::size_t meter, const Reading& earlier, Duration gap);
    // The next reading is believed across so long a gap.
    void trust_next_span(std::size_t meter, Duration gap) { states_.at(meter).track.trust_next_span(gap); }
    // From then on no job holds its GPU, and it is not read. A GPU is meanwhile taken to draw its baseline.
    void release(std::size_t meter, MonoTime from);
    void reclaim(std::size_t meter, MonoTime at) { states_.at(meter).released_until = at; }
    // It is then taken to draw this, if that is above its baseline.
    void estimate_while_released(std::size_t meter, double watts) { states_.at(meter).released_watts = watts; }
    // Just before that time.
    [[nodiscard]] bool is_released_at(std::size_t meter, MonoTime time) const;
    [[nodiscard]] bool was_ever_released(std::size_t meter) const {
        return states_.at(meter).released_from.has_value();
    }
    // Whether it has ever given a good reading, or is sure to exist.
    [[nodiscard]] bool proven(std::size_t meter) const { return !meters_.at(meter).unproven; }
    // What is wrong with its latest readings, to follow its name; empty if nothing.
    [[nodiscard]] std::string_view fault(std::size_t meter) const;
    [[nodiscard]] bool is_busy(std::size_t meter) const;
    [[nodiscard]] bool any_gpu_is_busy() const;

    // Periods must follow one another, and are then forgotten.
    std::vector<PartEnergy> take_parts(MonoTime from, MonoTime to);

private:
    struct State {
        Odometer odometer;
        Track track;
        std::vector<std::size_t> sources;  // Itself and then its stand-ins; none for a meter that stands alone.
        double last_watts = 0;
        Microjoules owed;  // What the meters inside it have shown and it has not yet.
        Duration short_for{};
        FrozenMeterDetector against_inner;
        std::string_view reading_fault;
        std::string_view comparison_fault;
        std::optional<MonoTime> released_from;
        MonoTime released_until;
        double released_watts = 0;
        bool released = false;  // In the period that was last taken.
    };

    // All that lies within a meter.
    struct Inside {
        Microjoules metered;
        Microjoules metered_idle;
        Microjoules unseen;
        Microjoules unseen_idle;
    };

    std::optional<Microjoules> remainder_of(std::size_t source, Track::Amount read, const Inside& inside,
                                            Duration length);
    PartEnergy outer_part(std::size_t meter, const std::vector<Track::Amount>& read, const Inside& inside,
                          Duration length);
    PartEnergy lone_part(std::size_t meter, Track::Amount read, Duration length);
    void guess_unseen(std::size_t meter, double idle_watts, Duration length, PartEnergy& part);
    void cover_from_outside(std::vector<PartEnergy>& parts) const;

    std::vector<MeterInfo> meters_;
    std::vector<State> states_;
    std::vector<std::size_t> inner_first_;
};

}  // namespace sjoule
