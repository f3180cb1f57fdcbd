#pragma once

#include <optional>
#include <vector>

#include "saving/tuner/tuner.hpp"

namespace sjoule {

// Running time at one level, and the energy of that time.
struct LevelUse {
    std::size_t level = 0;
    double seconds = 0;
    double joules = 0;
};

// The job's speed between two marks, with one level and one phase in force.
struct SpeedSample {
    LevelUse use;  // The readings that it stands for. They reach a little beyond the marks.
    double marked_seconds = 0;
    double units = 0;
};

// Turns readings into samples. A sample takes one reading if marks are frequent, and several if they are rare.
class ProgressMeter {
public:
    struct Outcome {
        std::vector<LevelUse> unjudged;         // Time that no sample will cover.
        std::optional<LevelUse> in_two_phases;  // The job made progress, but its phase changed on the way.
        std::optional<SpeedSample> sample;
    };

    // The reading must be later than the last one.
    Outcome add(const TunerReading& reading);

    // The time that waits for a mark to end its sample.
    [[nodiscard]] const LevelUse& pending() const { return pending_; }
    // False while the next mark is overdue.
    [[nodiscard]] bool is_flowing() const { return is_flowing_; }
    [[nodiscard]] double interval_seconds() const { return interval_seconds_; }
    // A sample at a new level waits for one mark to begin and for another to end. The level may delay both.
    [[nodiscard]] double seconds_for_a_sample() const { return interval_seconds_ + 3 * usual_gap_seconds_; }
    [[nodiscard]] Duration now() const { return at_; }

private:
    void note_marks(const TunerReading& reading);
    [[nodiscard]] double longest_silence_seconds() const;

    Duration at_{};
    double joules_ = 0;
    std::optional<std::size_t> phase_;
    double interval_seconds_ = 0;
    double usual_gap_seconds_ = 0;  // Between the last mark of one reading and the next mark.
    bool is_flowing_ = false;
    LevelUse pending_;
    std::optional<ProgressMark> latest_;
    std::optional<ProgressMark> sample_start_;
};

}  // namespace sjoule
