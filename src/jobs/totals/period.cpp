#include "jobs/totals/period.hpp"

#include <algorithm>

namespace sjoule {
namespace {

std::chrono::milliseconds elapsed(const JobRecord& job) {
    constexpr double longest_seconds = 0x1p32;
    const double seconds = job.elapsed_seconds.value_or(0);
    return std::chrono::milliseconds{seconds > 0 && seconds < longest_seconds ? std::llround(seconds * 1000) : 0};
}

bool holds(const Period& period, WallTime time) {
    return (!period.since || *period.since <= time) && (!period.until || time < *period.until);
}

}  // namespace

std::optional<TimeSpan> span_of(const JobRecord& job) {
    const auto end = job.until();
    if (!job.start && !end) return std::nullopt;
    if (!job.ran) {
        const WallTime left = end ? *end : *job.start;
        return TimeSpan{left, left};
    }
    if (!job.start) return TimeSpan{*end - elapsed(job), *end};
    return TimeSpan{*job.start, std::max(*job.start, end.value_or(*job.start))};
}

// An attempt that was requeued can bear the state of the next one, and what it used still counts.
bool is_waiting(const JobRecord& job) {
    return is_one_of(job.state, JobState::pending, JobState::configuring) &&
           (!job.ran || job.elapsed_seconds.value_or(0) == 0);
}

std::optional<WallTime> time_of_resizing(const JobRecord& job, const TimeSpan& run) {
    if (!job.mean_cpus || !job.last_cpus || job.cpus <= job.last_cpus) return std::nullopt;
    const double share = (*job.mean_cpus - *real(job.last_cpus)) / (*real(job.cpus) - *real(job.last_cpus));
    return run.from + std::chrono::round<std::chrono::seconds>((run.to - run.from) * std::clamp(share, 0.0, 1.0));
}

double held_during(const JobRecord& job, const TimeSpan& run, const TimeSpan& part) {
    const auto length = [](WallTime from, WallTime to) { return static_cast<double>((to - from).count()); };
    const auto resized = time_of_resizing(job, run);
    if (!resized) return length(part.from, part.to);
    const WallTime edge = std::clamp(*resized, part.from, part.to);
    return length(part.from, edge) * *real(job.cpus) + length(edge, part.to) * std::max(*real(job.last_cpus), 1.0);
}

std::optional<Portion> portion_in(const Period& period, const JobRecord& job) {
    if (is_waiting(job)) return std::nullopt;
    const auto whole = span_of(job);
    if (!whole || whole->from == whole->to) {
        const std::optional<WallTime> time = whole ? whole->from : job.submit;
        if (time && !holds(period, *time)) return std::nullopt;
        return Portion{1, whole};
    }
    const TimeSpan inside{std::max(whole->from, period.since.value_or(whole->from)),
                          std::min(whole->to, period.until.value_or(whole->to))};
    if (inside.to <= inside.from) return std::nullopt;
    return Portion{held_during(job, *whole, inside) / held_during(job, *whole, *whole), inside};
}

void extend(Period& period, const TimeSpan& span) {
    lower_to(period.since, {span.from});
    raise_to(period.until, {std::max(span.to, span.from + 1ms)});
}

ReportPeriod report_period(const Period& asked, const Period& seen, const TimeZone& zone) {
    ReportPeriod report{{asked.since ? asked.since : seen.since, asked.until ? asked.until : seen.until}, {}};
    const auto [since, until] = report.period;
    if (!since && !until) return report;
    const std::int64_t first = to_unix_seconds(since ? *since : *until);
    const std::int64_t last = to_unix_seconds(until ? *until : *since);
    report.zone.first_offset = zone.offset_at(first);
    std::ranges::copy_if(zone.changes, std::back_inserter(report.zone.changes), [&](const TimeZone::Change& change) {
        return first < change.at_unix && change.at_unix <= last;
    });
    return report;
}

}  // namespace sjoule
