#pragma once

#include <map>

#include "core/model/mark.hpp"
#include "core/model/slowing_messages.hpp"
#include "saving/tuner/tuner.hpp"

namespace sjoule {

// A job's whole share of its node, from its start.
struct EnergySoFar {
    MonoTime until;
    double joules = 0;
    Duration covered{};  // The time for which every meter had readings.
};

// The levels that the tuner may choose from.
std::vector<double> levels_for(ControlKind control, double lowest_level, double allowed_slowdown);

// Chooses one job's level on one node, and keeps its account. Whatever is in doubt or out of date gives full speed.
class JobSlowing {
public:
    // The tuner is asked once an `interval`, but no more often than energy is sampled.
    JobSlowing(Duration interval, Duration sampling_interval);

    void take_permit(const SlowingPermit& permit, MonoTime now);
    void drop_permit() { permit_.reset(); }
    void take_order(const LevelOrder& order, MonoTime now);
    void take_mark(const Mark& mark, MonoTime sent);
    // The devices now have this level, which they have rounded up to `rounded`.
    void note_in_force(double level, double rounded, MonoTime now);

    // Adds the time at lowered levels since the last call.
    void account(MonoTime now, PartSaving& saving);
    // With no control, the job must run at full speed for now.
    void advance(MonoTime now, const EnergySoFar& energy, std::optional<ControlKind> control, PartSaving& saving);

    [[nodiscard]] double wanted_level() const { return wanted_; }
    [[nodiscard]] bool has_progress() const { return rises_ >= 2; }
    // Null unless it is in date.
    [[nodiscard]] const SlowingPermit* permit(MonoTime now) const;
    // What the job's other nodes must now be told, if anything. They must never be slower than this node, whose
    // tuner would take that for the job's own pace.
    std::optional<LevelOrder> take_order_to_send(double own_level, MonoTime now);
    [[nodiscard]] MonoTime next_due(MonoTime now) const;

private:
    // An unbroken run of one tuner.
    struct Stretch {
        Tuner tuner;
        std::vector<double> levels;
        double allowed_slowdown = 0;
        MonoTime start;
        double start_joules = 0;
        MonoTime stepped_at;
        EnergySoFar energy;      // At the last step.
        TunerReading reading{};  // The marks since then.
        double watts = 0;        // Between the last two steps.
        TunedEstimate estimate{};
    };

    double tune(MonoTime now, const EnergySoFar& energy, ControlKind control, PartSaving& saving);
    void begin_stretch(MonoTime now, const EnergySoFar& energy, ControlKind control, const PartSaving& saving);
    void end_stretch();
    [[nodiscard]] TunerReading reading_at(MonoTime now, const EnergySoFar& energy, std::size_t level) const;
    void count_time(MonoTime now);

    Duration interval_;
    Duration longest_step_;
    std::optional<SlowingPermit> permit_;
    MonoTime permit_lapses_;
    double ordered_ = 1;
    MonoTime order_lapses_;
    LevelOrder sent_;
    MonoTime resend_at_;

    std::optional<Stretch> stretch_;
    TunedEstimate earlier_stretches_;
    double wanted_ = 1;
    double in_force_ = 1;
    double rounded_in_force_ = 1;
    bool is_ceiling_ = false;  // Whether the last level under 1 that was wanted is the ceiling.
    MonoTime in_force_since_;
    MonoTime accounted_until_;
    PartSaving unposted_;  // Only its times are used.

    double units_ = 0;
    int rises_ = 0;
    std::map<std::string, std::size_t> phase_numbers_;
    std::size_t phase_ = 0;
};

}  // namespace sjoule
