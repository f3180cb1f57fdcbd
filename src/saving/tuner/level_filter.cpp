#include "saving/tuner/level_filter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sjoule {

LevelFilter::LevelFilter(double least_noise)
    : least_noise_{least_noise}, fits_{{.drift = 0}, {.drift = 0.01}, {.drift = 0.2}, {.drift = 4}} {}

double LevelFilter::Fit::expected(std::size_t slot) const { return mean[0] + (slot > 0 ? mean[slot] : 0); }

double LevelFilter::Fit::variance_of_error(std::size_t slot, double weight) const {
    return covariance[0][0] + (slot > 0 ? 2 * covariance[0][slot] + covariance[slot][slot] : 0) + 1 / weight;
}

// The first value of a slot says nothing of the others: its effect is the value less that at full speed.
void LevelFilter::Fit::add_slot(double value, double weight) {
    const bool is_first = mean.empty();
    std::vector<double> new_row;
    new_row.reserve(mean.size() + 1);
    for (std::vector<double>& row : covariance) row.push_back(new_row.emplace_back(-row[0]));
    new_row.push_back((is_first ? 0 : covariance[0][0]) + 1 / weight);
    covariance.push_back(std::move(new_row));
    mean.push_back(is_first ? value : value - mean[0]);
}

void LevelFilter::Fit::update(std::size_t slot, double value, double weight) {
    const double error = value - expected(slot);
    const double variance = variance_of_error(slot, weight);
    std::vector<double> shared = covariance[0];
    for (std::size_t i = 0; slot > 0 && i < shared.size(); ++i) shared[i] += covariance[slot][i];
    for (std::size_t i = 0; i < shared.size(); ++i) {
        const double gain = shared[i] / variance;
        mean[i] += gain * error;
        for (std::size_t j = 0; j < shared.size(); ++j) covariance[i][j] -= gain * shared[j];
    }
    squared_errors += error * error / variance;
    log_variances += std::log(variance);
}

void LevelFilter::add(std::size_t slot, double value, double weight) {
    const bool is_new = slot == fits_[0].mean.size();
    for (Fit& fit : fits_) {
        if (!fit.mean.empty()) fit.covariance[0][0] += fit.drift * weight;
        if (is_new) {
            fit.add_slot(value, weight);
        } else {
            fit.update(slot, value, weight);
        }
    }
    if (is_new) return;
    ++repeats_;
    choose_fit();
}

void LevelFilter::choose_fit() {
    double least_misfit = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < fits_.size(); ++i) {
        const double noise = std::max(fits_[i].squared_errors / repeats_, least_noise_ * least_noise_);
        // This is -2 log(likelihood). A faster drift must fit better by a step, or chance would often choose it.
        const double misfit = fits_[i].log_variances + repeats_ * std::log(noise) + static_cast<double>(i);
        if (misfit >= least_misfit) continue;
        least_misfit = misfit;
        best_ = i;
        // A few values often understate the noise. The factor does the work of Student's t.
        noise_variance_ = noise * (1 + 4 / repeats_);
    }
}

LevelFilter::Surprise LevelFilter::surprise(std::size_t slot, double value, double weight) const {
    const Fit& fit = fits_[best_];
    if (slot >= fit.mean.size() || repeats_ < 3) return {};
    const double difference = value - fit.expected(slot);
    const double variance = noise_variance_ * (fit.variance_of_error(slot, weight) + fit.drift * weight);
    return {difference, difference / std::sqrt(variance)};
}

}  // namespace sjoule
