#pragma once

#include <cstddef>
#include <vector>

namespace sjoule {

using Matrix = std::vector<std::vector<double>>;

// Fits "value = value at full speed + effect of the level + noise", where the value at full speed may drift. It is a
// Kalman filter that assumes nothing of the effects. The noise and the speed of the drift are learned from the values.
// Slot 0 is full speed, and the other slots are numbered in the order of their first values.
class LevelFilter {
public:
    // Without a least noise, the smallest change in a very steady job would count as a new phase.
    explicit LevelFilter(double least_noise);

    // The weight is the length of the sample, relative to the others. A new slot must be the next unused number.
    void add(std::size_t slot, double value, double weight);

    struct Surprise {
        double difference = 0;  // From the expected value.
        double deviations = 0;  // The same in standard deviations.
    };
    // It is zero for a new slot, and while the noise is unknown.
    [[nodiscard]] Surprise surprise(std::size_t slot, double value, double weight) const;

    // These are for slots above 0.
    [[nodiscard]] double effect(std::size_t slot) const { return fits_[best_].mean[slot]; }
    [[nodiscard]] double covariance(std::size_t a, std::size_t b) const {
        return noise_variance_ * fits_[best_].covariance[a][b];
    }

private:
    // Variances here are multiples of the noise's, so that a better figure for the noise also corrects the past.
    struct Fit {
        double drift = 0;
        std::vector<double> mean{};
        Matrix covariance{};
        double squared_errors = 0;
        double log_variances = 0;

        void add_slot(double value, double weight);
        void update(std::size_t slot, double value, double weight);
        [[nodiscard]] double expected(std::size_t slot) const;
        [[nodiscard]] double variance_of_error(std::size_t slot, double weight) const;
    };

    void choose_fit();

    double least_noise_;
    std::vector<Fit> fits_;  // One for each speed of drift.
    std::size_t best_ = 0;
    double repeats_ = 0;  // The values that were not the first of their slots.
    double noise_variance_ = 0;
};

}  // namespace sjoule
