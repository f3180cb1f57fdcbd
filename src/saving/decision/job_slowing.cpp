#include "saving/decision/job_slowing.hpp"

#include <algorithm>
#include <cmath>

#include "saving/tuner/ceiling.hpp"

namespace sjoule {
namespace {

// Under these, the rest of the node costs more than the device can save.
constexpr double lowest_useful_clock = 0.5;
constexpr double lowest_useful_power_limit = 0.3;

}  // namespace

std::vector<double> levels_for(ControlKind control, double lowest_level, double allowed_slowdown) {
    const double step = is_clock(control) ? 0.04 : 0.06;
    const double lowest = std::max(lowest_level, is_clock(control) ? lowest_useful_clock : lowest_useful_power_limit);
    std::vector<double> levels{1};
    for (int steps = 1; 1 - steps * step > lowest + step / 2; ++steps) levels.push_back(1 - steps * step);
    if (lowest < 1) levels.push_back(lowest);
    // The tuner can use the ceiling even while the job gives no sign of progress.
    if (const double ceiling = ceiling_level(allowed_slowdown); is_clock(control) && ceiling > lowest && ceiling < 1) {
        std::erase_if(levels, [&](double level) { return level < 1 && std::abs(level - ceiling) < step / 2; });
        levels.insert(std::ranges::upper_bound(levels, ceiling, std::greater{}), ceiling);
    }
    return levels;
}

JobSlowing::JobSlowing(Duration interval, Duration sampling_interval)
    : interval_{interval}, longest_step_{interval + 2 * sampling_interval + 5s} {}

void JobSlowing::take_permit(const SlowingPermit& permit, MonoTime now) {
    permit_ = permit;
    permit_lapses_ = now + permit.valid_for;
}

const SlowingPermit* JobSlowing::permit(MonoTime now) const {
    return permit_ && now < permit_lapses_ ? &*permit_ : nullptr;
}

void JobSlowing::take_order(const LevelOrder& order, MonoTime now) {
    ordered_ = order.level > 0 && order.level < 1 ? order.level : 1;
    order_lapses_ = now + order.valid_for;
}

void JobSlowing::take_mark(const Mark& mark, MonoTime sent) {
    if (!mark.units_done) {
        if (phase_numbers_.size() < most_phase_marks) phase_numbers_.try_emplace(mark.phase, phase_numbers_.size() + 1);
        const auto known = phase_numbers_.find(mark.phase);
        phase_ = known == phase_numbers_.end() ? 0 : known->second;
        return;
    }
    if (*mark.units_done <= units_) return;
    units_ = *mark.units_done;
    rises_ = std::min(rises_ + 1, 2);
    if (!stretch_) return;
    TunerReading& reading = stretch_->reading;
    reading.last_mark = {std::max(sent, stretch_->stepped_at) - stretch_->start, units_};
    if (reading.marks++ == 0) reading.first_mark = reading.last_mark;
}

void JobSlowing::count_time(MonoTime now) {
    const Duration span = now - std::exchange(accounted_until_, now);
    if (rounded_in_force_ >= 1) return;
    unposted_.lowered += span;
    if (!is_ceiling_) return;
    unposted_.under_ceiling += span;
    // In this time the job did at least that share of the work that it would have done at full speed.
    unposted_.most_added_by_ceiling += std::chrono::ceil<Duration>(span * (1 - rounded_in_force_));
}

void JobSlowing::note_in_force(double level, double rounded, MonoTime now) {
    count_time(now);
    in_force_ = level;
    rounded_in_force_ = rounded;
    in_force_since_ = now;
}

void JobSlowing::account(MonoTime now, PartSaving& saving) {
    count_time(now);
    saving.lowered += unposted_.lowered;
    saving.under_ceiling += unposted_.under_ceiling;
    saving.most_added_by_ceiling += unposted_.most_added_by_ceiling;
    unposted_ = {};
}

void JobSlowing::advance(MonoTime now, const EnergySoFar& energy, std::optional<ControlKind> control,
                         PartSaving& saving) {
    const SlowingPermit* valid = permit(now);
    SlowingRole role = valid != nullptr && control ? valid->role : SlowingRole::none;
    if (role == SlowingRole::ceiling && !is_clock(*control)) role = SlowingRole::none;
    if (role != SlowingRole::tuner) end_stretch();
    if (role == SlowingRole::tuner) {
        wanted_ = tune(now, energy, *control, saving);
    } else if (role == SlowingRole::ceiling) {
        wanted_ = std::max(ceiling_level(saving.allowed_slowdown), valid->lowest_level);
    } else {
        wanted_ = role == SlowingRole::follower && now < order_lapses_ ? ordered_ : 1;
    }
    if (wanted_ < 1) is_ceiling_ = role == SlowingRole::ceiling;
}

void JobSlowing::begin_stretch(MonoTime now, const EnergySoFar& energy, ControlKind control, const PartSaving& saving) {
    const std::vector<double> levels = levels_for(control, permit_->lowest_level, saving.allowed_slowdown);
    const auto learned = saving.best_level ? saving.best_level : permit_->learned_level;
    // It starts at the sample, which is a moment ago, so that its first joules are exact.
    stretch_.emplace(Stretch{Tuner{{saving.allowed_slowdown, levels, is_clock(control), learned}}, levels,
                             saving.allowed_slowdown, energy.until, energy.joules, now, energy});
}

double JobSlowing::tune(MonoTime now, const EnergySoFar& energy, ControlKind control, PartSaving& saving) {
    if (stretch_ &&
        (now - stretch_->stepped_at >= longest_step_ || stretch_->allowed_slowdown != saving.allowed_slowdown))
        end_stretch();
    if (!stretch_) {
        // Its first reading is the job's own speed, so nothing may be lowered during it.
        if (in_force_ >= 1 && energy.until >= in_force_since_) begin_stretch(now, energy, control, saving);
        return 1;
    }
    Stretch& stretch = *stretch_;
    const Duration span = energy.until - stretch.energy.until;
    const auto level = std::ranges::find(stretch.levels, in_force_);
    // With a gap in its energy, any level would seem to save.
    if ((energy.covered - stretch.energy.covered) * 50 < span * 49 || level == stretch.levels.end()) {
        end_stretch();
        return 1;
    }
    const TunerReading reading = reading_at(now, energy, static_cast<std::size_t>(level - stretch.levels.begin()));
    double next = wanted_;
    if (span * 10 >= interval_ * 9) {
        next = stretch.levels.at(stretch.tuner.step(reading));
        stretch.estimate = stretch.tuner.estimate();
        stretch.watts = (energy.joules - stretch.energy.joules) / to_seconds(span);
        stretch.reading = {};
        stretch.stepped_at = now;
        stretch.energy = energy;
        if (const auto best = stretch.tuner.best_level()) saving.best_level = best;
    } else if (in_force_ < 1) {
        // The job may end at any moment, and its figures must have the time since the last step.
        stretch.estimate = stretch.tuner.estimate_with(reading);
    }
    saving.estimate = TunedEstimate{earlier_stretches_} += stretch.estimate;
    return next;
}

// The ledger is settled only at samples, so the energy is carried forward to now.
TunerReading JobSlowing::reading_at(MonoTime now, const EnergySoFar& energy, std::size_t level) const {
    const double seconds = to_seconds(energy.until - stretch_->energy.until);
    const double watts = seconds > 0 ? (energy.joules - stretch_->energy.joules) / seconds : stretch_->watts;
    // Until a sample shows this level's power, the level cannot be judged.
    TunerReading reading = seconds > 0 ? stretch_->reading : TunerReading{};
    reading.at = now - stretch_->start;
    reading.joules = energy.joules + watts * to_seconds(now - energy.until) - stretch_->start_joules;
    reading.level = level;
    reading.phase = phase_;
    return reading;
}

void JobSlowing::end_stretch() {
    if (stretch_) earlier_stretches_ += stretch_->estimate;
    stretch_.reset();
}

// An order lapses within an interval. So if a return to full speed is lost on its way, the other nodes are slow for
// less than one of the tuner's readings.
std::optional<LevelOrder> JobSlowing::take_order_to_send(double own_level, MonoTime now) {
    const bool leads = permit_ && permit_->role == SlowingRole::tuner && permit_->has_followers;
    const double level = leads ? own_level : 1;
    if (level == sent_.level && (level >= 1 || now < resend_at_)) return std::nullopt;
    sent_ = {0, level, interval_ * 2 / 3 + 1s};
    resend_at_ = now + interval_ / 2;
    return sent_;
}

MonoTime JobSlowing::next_due(MonoTime now) const {
    MonoTime due = MonoTime::max();
    if (wanted_ >= 1) return due;
    for (const MonoTime time : {permit_lapses_, order_lapses_, sent_.level < 1 ? resend_at_ : due,
                                stretch_ ? stretch_->stepped_at + longest_step_ : due}) {
        if (time > now) due = std::min(due, time);
    }
    return due;
}

}  // namespace sjoule
