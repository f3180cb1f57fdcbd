#include "jobs/totals/saving_tally.hpp"

#include <cmath>

#include "core/model/full_speed.hpp"

namespace sjoule {

void SavingTally::add(const JobRecord& job, double share) {
    ++accepted_jobs;
    if (!was_slowed(job)) return;
    ++slowed_jobs;
    const SavingFigures& saving = job.saving;
    const double error = saving.joules_error.value_or(0) * share;
    if (!saving.joules || !std::isfinite(*saving.joules + error)) {
        ++unknown_jobs;
        return;
    }
    if (saving.slowdown_bound) ++partly_known_jobs;
    if (saving.quality != SavingQuality::measured) ++estimated_jobs;
    joules += *saving.joules * share;
    double common = 0;
    if (job.used.energy.scope == Scope::components) {
        const double slowdown = std::max(saving.slowdown.value_or(saving.slowdown_bound.value_or(0)), 0.0);
        const double in_added_time = job.used.energy.joules.value_or(0) * share * slowdown / (1 + slowdown);
        common = std::min(error, unmetered_rest_share * in_added_time);
    }
    common_error_joules += common;
    squared_errors += error * error - common * common;
}

void SavingTally::add(const SavingTally& other, double share) {
    accepted_jobs += other.accepted_jobs;
    slowed_jobs += other.slowed_jobs;
    unknown_jobs += other.unknown_jobs;
    partly_known_jobs += other.partly_known_jobs;
    estimated_jobs += other.estimated_jobs;
    joules += other.joules * share;
    squared_errors += other.squared_errors * share * share;
    common_error_joules += other.common_error_joules * share;
}

Real SavingTally::saved_joules() const {
    return accepted_jobs > 0 && (slowed_jobs == 0 || unknown_jobs < slowed_jobs) ? Real{joules} : std::nullopt;
}

Real SavingTally::error_joules() const {
    return saved_joules() ? Real{std::sqrt(squared_errors + common_error_joules * common_error_joules)} : std::nullopt;
}

}  // namespace sjoule
