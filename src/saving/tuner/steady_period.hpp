#pragma once

#include <cstdint>
#include <vector>

#include "saving/tuner/level_filter.hpp"
#include "saving/tuner/progress_meter.hpp"
#include "saving/tuner/slowdown_curve.hpp"

namespace sjoule {

// What is known of a job while it behaves in one way: each level's effect on speed and power, and the time spent there.
class SteadyPeriod {
public:
    enum class Verdict : std::uint8_t {
        judged,
        unjudged,  // A stall, the first sign of a change, or a lowered level with nothing to compare it with.
        changed,   // The job no longer behaves in this way. The sample was not used.
    };
    Verdict add(const SpeedSample& sample);

    // False until full speed is known, and while the latest samples cast doubt on it.
    [[nodiscard]] bool knows_full_speed() const;
    // Whether the latest sample was at full speed, and gave no sign that the job has become faster.
    [[nodiscard]] bool has_just_confirmed_full_speed() const;

    // After a change, the samples that may have come after it and been misjudged. The rises are logarithms.
    struct Misjudged {
        std::vector<LevelUse> new_levels;  // A level that was first tried after the change took it for its own effect.
        std::vector<LevelUse> old_levels;  // Their speed was as before, but that can hide a rise of full speed.
        double rise_of_speed = 0;
        double rise_of_power = 0;
    };
    [[nodiscard]] const Misjudged& misjudged() const { return misjudged_; }
    // The lowered time since full speed was last confirmed.
    [[nodiscard]] double unconfirmed_seconds() const;

    [[nodiscard]] int samples() const { return samples_; }
    [[nodiscard]] int samples_at(std::size_t level) const;
    [[nodiscard]] int samples_since_full_speed() const { return samples_since_full_speed_; }
    [[nodiscard]] std::size_t deepest_level() const;

    // The added time and the saved energy of the judged samples. Every sample counts as it was measured, so the choice
    // of levels that looked good does not bias the sums.
    [[nodiscard]] const TunedEstimate& account() const { return account_; }

    // As it was measured. It is zero for a level without samples.
    [[nodiscard]] CurvePoint measured(std::size_t level) const;
    // Smoothed, for each of `wanted`. They are indices of `levels`, above 0 and not beyond the deepest level.
    [[nodiscard]] std::vector<CurvePoint> curve(const std::vector<std::size_t>& wanted,
                                                const std::vector<double>& levels) const;
    [[nodiscard]] double power_variance(std::size_t level) const;

private:
    // Sums of surprises in each direction (CUSUM), which find a change that is too small to see in one sample.
    struct Trend {
        double up = 0;
        double down = 0;
        void add(double deviations);
    };
    struct Slot {
        LevelUse use;
        LevelUse unconfirmed;  // The part of it since full speed was last confirmed.
        int samples = 0;
        std::size_t slots_at_last_calm = 0;  // How many slots there were when this one last showed no trend.
        bool was_outlier = false;
        Trend time{};
        Trend power{};
    };

    [[nodiscard]] std::size_t slot_of(std::size_t level) const;
    [[nodiscard]] double power_drop_between_slots(std::size_t level, const std::vector<double>& levels) const;
    void note_change(const Slot& witness, double rise_of_speed, double rise_of_power);
    void renew_account();

    std::vector<Slot> slots_;
    LevelFilter time_{0.002};   // Of the logarithm of the seconds for each unit.
    LevelFilter power_{0.004};  // Of the logarithm of the watts.
    double first_sample_seconds_ = 0;
    int samples_ = 0;
    int samples_since_full_speed_ = 0;
    bool is_in_doubt_ = false;
    std::size_t too_fast_level_ = 0;  // The last level whose first sample was not believed.
    Misjudged misjudged_;
    TunedEstimate account_;
};

}  // namespace sjoule
