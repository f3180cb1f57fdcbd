#include "saving/tuner/steady_period.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sjoule {
namespace {

// These are in standard deviations. By chance, each is passed less than once in several thousand samples.
constexpr double outlier_deviations = 4;
constexpr double trend_of_a_change = 5;

// The noise is first learned from these.
constexpr int first_samples_at_full_speed = 4;

}  // namespace

void SteadyPeriod::Trend::add(double deviations) {
    up = std::max(0.0, up + deviations - 1);
    down = std::max(0.0, down - deviations - 1);
}

std::size_t SteadyPeriod::slot_of(std::size_t level) const {
    const auto found = std::ranges::find(slots_, level, [](const Slot& slot) { return slot.use.level; });
    return static_cast<std::size_t>(found - slots_.begin());
}

int SteadyPeriod::samples_at(std::size_t level) const {
    const std::size_t slot = slot_of(level);
    return slot < slots_.size() ? slots_[slot].samples : 0;
}

std::size_t SteadyPeriod::deepest_level() const {
    std::size_t deepest = 0;
    for (const Slot& slot : slots_) deepest = std::max(deepest, slot.use.level);
    return deepest;
}

bool SteadyPeriod::knows_full_speed() const { return samples_at(0) >= first_samples_at_full_speed && !is_in_doubt_; }

bool SteadyPeriod::has_just_confirmed_full_speed() const {
    return knows_full_speed() && samples_since_full_speed_ == 0 && slots_[0].time.down == 0;
}

SteadyPeriod::Verdict SteadyPeriod::add(const SpeedSample& sample) {
    const bool is_full_speed = sample.use.level == 0;
    if (!is_full_speed && samples_at(0) < first_samples_at_full_speed) return Verdict::unjudged;
    if (slots_.empty()) first_sample_seconds_ = sample.marked_seconds;
    const std::size_t index = slot_of(sample.use.level);
    const double weight = sample.marked_seconds / first_sample_seconds_;
    const double log_time = std::log(sample.marked_seconds) - std::log(sample.units);
    const double log_watts = std::log(sample.use.joules / sample.use.seconds);
    // A new level has no past to be compared with. But if it seems much faster than full speed, the job has probably
    // changed. It is believed only if it seems so again, after full speed has been checked.
    if (const auto gap = time_.surprise(0, log_time, weight);
        index == slots_.size() && sample.use.level != too_fast_level_ && gap.difference < -0.1 &&
        gap.deviations < -outlier_deviations) {
        is_in_doubt_ = true;
        too_fast_level_ = sample.use.level;
        return Verdict::unjudged;
    }
    if (index == slots_.size())
        slots_.push_back({.use = {.level = sample.use.level}, .unconfirmed = {.level = sample.use.level}});
    Slot& slot = slots_[index];

    const auto time = time_.surprise(index, log_time, weight);
    const auto power = power_.surprise(index, log_watts, weight);

    is_in_doubt_ = std::max(std::abs(time.deviations), std::abs(power.deviations)) > outlier_deviations;
    const bool was_outlier = std::exchange(slot.was_outlier, is_in_doubt_);
    if (is_in_doubt_ && !was_outlier) return Verdict::unjudged;
    slot.time.add(time.deviations);
    slot.power.add(power.deviations);
    const double trend = std::max({slot.time.up, slot.time.down, slot.power.up, slot.power.down});
    if (is_in_doubt_ || trend > trend_of_a_change) {
        note_change(slot, -time.difference, power.difference);
        return Verdict::changed;
    }
    if (trend < 1) slot.slots_at_last_calm = slots_.size();
    // If full speed has risen, the lowered levels cost more than they seem to. So that is measured again at once.
    is_in_doubt_ = is_full_speed && slot.time.down > 1;

    time_.add(index, log_time, weight);
    power_.add(index, log_watts, weight);
    for (LevelUse* use : {&slot.use, &slot.unconfirmed}) {
        use->seconds += sample.use.seconds;
        use->joules += sample.use.joules;
    }
    ++slot.samples;
    ++samples_;
    samples_since_full_speed_ = is_full_speed ? 0 : samples_since_full_speed_ + 1;
    if (has_just_confirmed_full_speed()) {
        for (Slot& each : slots_) each.unconfirmed = {.level = each.use.level};
    }
    renew_account();
    return Verdict::judged;
}

double SteadyPeriod::unconfirmed_seconds() const {
    double seconds = 0;
    for (const Slot& slot : slots_) seconds += slot.use.level > 0 ? slot.unconfirmed.seconds : 0;
    return seconds;
}

void SteadyPeriod::note_change(const Slot& witness, double rise_of_speed, double rise_of_power) {
    misjudged_ = {{}, {}, rise_of_speed, rise_of_power};
    const bool may_have_hidden = witness.use.level == 0 && rise_of_speed > 0;
    for (std::size_t i = 1; i < slots_.size(); ++i) {
        if (i >= witness.slots_at_last_calm) {
            misjudged_.new_levels.push_back(slots_[i].use);
        } else if (may_have_hidden) {
            misjudged_.old_levels.push_back(slots_[i].unconfirmed);
        }
    }
}

void SteadyPeriod::renew_account() {
    account_ = {};
    // What the work of each slot would have taken at full speed.
    std::vector<LevelUse> full(slots_.size());
    for (std::size_t i = 1; i < slots_.size(); ++i) {
        // The exponential of a noisy value is too large on average, and half the variance corrects that.
        // The limit keeps the sums finite for counts that are nonsense.
        const double speed = std::exp(std::min(1.0, -time_.effect(i) - time_.covariance(i, i) / 2));
        full[i].seconds = slots_[i].use.seconds * speed;
        full[i].joules = slots_[i].use.joules * speed * std::exp(-power_.effect(i));
        account_.added_seconds += slots_[i].use.seconds - full[i].seconds;
        account_.saved_joules += full[i].joules - slots_[i].use.joules;
    }
    for (std::size_t i = 1; i < slots_.size(); ++i) {
        for (std::size_t j = 1; j < slots_.size(); ++j) {
            account_.added_seconds_variance += full[i].seconds * full[j].seconds * time_.covariance(i, j);
            account_.saved_joules_variance +=
                full[i].joules * full[j].joules * (time_.covariance(i, j) + power_.covariance(i, j));
        }
    }
}

CurvePoint SteadyPeriod::measured(std::size_t level) const {
    const std::size_t slot = slot_of(level);
    if (slot == 0 || slot == slots_.size()) return {};
    return {-power_.effect(slot), time_.effect(slot), time_.covariance(slot, slot)};
}

double SteadyPeriod::power_variance(std::size_t level) const {
    std::size_t slot = slot_of(level);
    if (slot == slots_.size()) --slot;
    return slot > 0 ? power_.covariance(slot, slot) : 0;
}

double SteadyPeriod::power_drop_between_slots(std::size_t level, const std::vector<double>& levels) const {
    std::size_t above = 0;
    std::size_t below = deepest_level();
    for (const Slot& slot : slots_) {
        if (slot.use.level < level) above = std::max(above, slot.use.level);
        if (slot.use.level > level) below = std::min(below, slot.use.level);
    }
    return std::lerp(measured(above).power_drop, measured(below).power_drop,
                     (levels[above] - levels[level]) / (levels[above] - levels[below]));
}

std::vector<CurvePoint> SteadyPeriod::curve(const std::vector<std::size_t>& wanted,
                                            const std::vector<double>& levels) const {
    if (wanted.empty()) return {};
    std::vector<CurvePoint> points;
    points.reserve(slots_.size() + wanted.size());
    Matrix errors(slots_.size() - 1, std::vector<double>(slots_.size() - 1));
    for (std::size_t i = 1; i < slots_.size(); ++i) {
        points.push_back(measured(slots_[i].use.level));
        for (std::size_t j = 1; j < slots_.size(); ++j) errors[i - 1][j - 1] = time_.covariance(i, j);
    }
    std::vector<std::size_t> places;
    places.reserve(wanted.size());
    for (const std::size_t level : wanted) {
        const std::size_t slot = slot_of(level);
        places.push_back(slot < slots_.size() ? slot - 1 : points.size());
        if (slot == slots_.size()) points.push_back({.power_drop = power_drop_between_slots(level, levels)});
    }
    points = smooth_slowdowns(points, errors);
    std::vector<CurvePoint> result;
    result.reserve(places.size());
    for (const std::size_t place : places) result.push_back(points[place]);
    return result;
}

}  // namespace sjoule
