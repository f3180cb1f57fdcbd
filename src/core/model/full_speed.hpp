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

}  // namespace sjoule
