#pragma once

#include "core/model/job_summary.hpp"
#include "core/model/result.hpp"
#include "core/model/time_zone.hpp"

namespace sjoule {

// From `since` up to, and without, `until`. Either end may be open.
struct Period {
    std::optional<WallTime> since;
    std::optional<WallTime> until;

    bool operator==(const Period&) const = default;
};

// An instant if both are the same.
struct TimeSpan {
    WallTime from;
    WallTime to;
};

// When a job ran, or when one that never ran left the queue. Its elapsed time stands in for one missing end.
std::optional<TimeSpan> span_of(const JobRecord& job);

bool is_waiting(const JobRecord& job);

// What of a job falls in a period.
struct Portion {
    double share = 1;
    std::optional<TimeSpan> span;
};

// Of a job that shrank. One that shrank several times is taken to have done so once, with the same core-hours.
std::optional<WallTime> time_of_resizing(const JobRecord& job, const TimeSpan& run);
// How much the job held during a part of its run, in a unit that is good only for comparing its parts.
double held_during(const JobRecord& job, const TimeSpan& run, const TimeSpan& part);

// Empty for a job that waits or lies outside. The shares of adjoining periods add up to 1.
std::optional<Portion> portion_in(const Period& period, const JobRecord& job);

// Widens the period until it holds the span.
void extend(Period& period, const TimeSpan& span);

// The time that a report covers, with as much of the zone as applies to it.
struct ReportPeriod {
    Period period;
    TimeZone zone;
};

// An end that was left open is where the jobs that were seen end.
ReportPeriod report_period(const Period& asked, const Period& seen, const TimeZone& zone);

// Local midnight, or the first moment of a day that has none.
WallTime start_of_day(std::chrono::local_days date, const TimeZone& zone);

// --since and --until: each a time in UTC with a Z, a local time, date, month or year, or a duration before now.
Result<Period> parse_period(const std::string& since, const std::string& until, const TimeZone& zone, WallTime now);

// One such time, or a duration. An error names the option.
Result<WallTime> moment_option(std::string_view option, const std::string& text, const TimeZone& zone, WallTime now);
Result<std::chrono::seconds> duration_option(std::string_view option, const std::string& text,
                                             std::chrono::seconds least);

}  // namespace sjoule
