#pragma once

#include <algorithm>

#include "core/model/job_record.hpp"

// A job as it would have been if we had not slowed it. Whatever judges a job uses these.
namespace sjoule {

// A 95% confidence interval reaches this many standard errors to each side.
constexpr double standard_errors_in_95 = 1.96;

// Where no meter reads the whole node, the rest of it is taken to draw this share of what the metered parts draw.
constexpr double unmetered_rest_share = 0.3;

inline bool was_slowed(const JobRecord& job) {
    return job.saving.method.value_or(SavingMethod::none) != SavingMethod::none;
}

inline bool had_gpus_lowered(const JobRecord& job) {
    return was_slowed(job) && job.saving.control && is_for_gpus(*job.saving.control);
}

// The limit that the user asked for, without what the hub added.
inline Count asked_limit_seconds(const JobRecord& job) {
    const Count limit = job.time.limit_seconds;
    const std::int64_t added = job.saving.limit_extension_seconds.value_or(0);
    return limit > added ? Count{*limit - added} : limit;
}

// The job's time at full speed lies between these two. A job is blamed only for the shorter, and a limit that is
// suggested must hold the longer.
inline Real least_seconds_at_full_speed(const JobRecord& job) {
    if (!job.elapsed_seconds || !was_slowed(job)) return job.elapsed_seconds;
    const SavingFigures& saving = job.saving;
    const double most = saving.slowdown ? *saving.slowdown + saving.slowdown_error.value_or(0)
                                        : saving.slowdown_bound.value_or(saving.allowed_slowdown.value_or(0));
    return *job.elapsed_seconds / (1 + std::max(most, 0.0));
}

inline Real most_seconds_at_full_speed(const JobRecord& job) {
    if (!job.elapsed_seconds) return std::nullopt;
    const double least = job.saving.slowdown.value_or(0) - job.saving.slowdown_error.value_or(0);
    return *job.elapsed_seconds / (1 + std::max(least, 0.0));
}

// The share of its time that is surely the job's own.
inline double own_share_of_time(const JobRecord& job) {
    return job.elapsed_seconds > 0 ? *least_seconds_at_full_speed(job) / *job.elapsed_seconds : 1;
}

// CPUs that wait for a lowered GPU do the same work in a longer time.
inline double cpu_use_at_full_speed(const JobRecord& job, double cpu_use) {
    return had_gpus_lowered(job) ? std::max(cpu_use, std::min(cpu_use / own_share_of_time(job), 1.0)) : cpu_use;
}

// The most that a GPU would have drawn at full speed. Power above idle goes with the clock and the square of the
// voltage, which follows the clock down to a floor. A power limit at the same level takes less away.
inline double watts_at_full_speed(double watts, double idle_watts, double level) {
    constexpr double lowest_voltage = 0.6;
    if (level >= 1 || watts <= idle_watts) return watts;
    const double voltage = std::max(level, lowest_voltage);
    return idle_watts + (watts - idle_watts) / (std::max(level, 0.01) * voltage * voltage);
}

// A job's totals do not have its mean level, so this errs on the low side. The tuner also tries other levels than
// its best.
inline double low_mean_level(bool was_tuned, double allowed_slowdown, Real best_level) {
    const double ceiling = 1 / (1 + allowed_slowdown);
    return was_tuned ? std::min({ceiling, best_level.value_or(1), 0.5}) : ceiling;
}

inline Real gpu_watts_at_full_speed(const JobRecord& job, Real watts, Real idle_watts) {
    if (!watts || !had_gpus_lowered(job)) return watts;
    const SavingFigures& saving = job.saving;
    return watts_at_full_speed(
        *watts, idle_watts.value_or(0),
        low_mean_level(saving.method == SavingMethod::tuner, saving.allowed_slowdown.value_or(0), saving.best_level));
}

}  // namespace sjoule
