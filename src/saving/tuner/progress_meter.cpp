#include "saving/tuner/progress_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sjoule {

double ProgressMeter::longest_silence_seconds() const {
    return std::max(4 * usual_gap_seconds_, interval_seconds_ / 4);
}

void ProgressMeter::note_marks(const TunerReading& reading) {
    const ProgressMark last = *reading.last_mark;
    const ProgressMark first = reading.first_mark.value_or(last);
    const double gap = std::max(0.0, to_seconds(first.at - (latest_ ? latest_->at : at_)));
    if (!sample_start_) {
        // Within a burst, the marks say how fast the job reports, and not how fast it works.
        const double spacing = to_seconds(last.at - first.at) / std::max(1.0, static_cast<double>(reading.marks - 1));
        sample_start_ = gap > 5 * spacing ? last : first;
    }
    // One long stall must not make the next silence look usual.
    if (latest_) usual_gap_seconds_ += (std::min(gap, 4 * longest_silence_seconds()) - usual_gap_seconds_) / 4;
    latest_ = last;
}

ProgressMeter::Outcome ProgressMeter::add(const TunerReading& reading) {
    Outcome outcome;
    const auto give_up_sample = [&] {
        if (pending_.seconds > 0) outcome.unjudged.push_back(pending_);
        pending_ = {.level = reading.level};
        sample_start_.reset();
    };
    const double seconds = to_seconds(reading.at - at_);
    // One early reading does not show that the next will be early too.
    interval_seconds_ = std::max(seconds, interval_seconds_ / 2);
    if (reading.level != pending_.level) give_up_sample();
    pending_.seconds += seconds;
    if (std::isfinite(reading.joules)) pending_.joules += reading.joules - std::exchange(joules_, reading.joules);

    // A mark that repeats the count is no progress, and a count that falls has begun again.
    const bool has_count = reading.last_mark && std::isfinite(reading.last_mark->units);
    const bool has_restarted = has_count && latest_ && reading.last_mark->units < latest_->units;
    const bool has_moved = has_count && (!latest_ || reading.last_mark->units != latest_->units);
    if (has_moved) note_marks(reading);
    at_ = reading.at;
    is_flowing_ = latest_ && to_seconds(at_ - latest_->at) <= longest_silence_seconds();
    const bool is_in_two_phases = std::exchange(phase_, reading.phase).value_or(reading.phase) != reading.phase;

    if (is_flowing_ && is_in_two_phases) {
        outcome.in_two_phases = std::exchange(pending_, {});
        give_up_sample();
    } else if (!is_flowing_ || has_restarted) {
        give_up_sample();
    } else if (has_moved && to_seconds(latest_->at - sample_start_->at) >= seconds / 2) {
        const SpeedSample sample{pending_, to_seconds(latest_->at - sample_start_->at),
                                 latest_->units - sample_start_->units};
        if (std::isfinite(sample.units) && sample.units > 0 && sample.use.joules > 0) {
            outcome.sample = sample;
            pending_ = {.level = reading.level};
            sample_start_ = latest_;
        } else {
            give_up_sample();
        }
    }
    return outcome;
}

}  // namespace sjoule
