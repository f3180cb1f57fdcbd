#pragma once

#include <map>
#include <tuple>

#include "jobs/totals/period.hpp"
#include "jobs/totals/tally.hpp"

namespace sjoule {

// Some whole jobs of one user in one account and partition, already added up. None of them is waiting.
struct JobGroup {
    std::optional<std::uint32_t> uid;
    std::string_view user;
    std::string_view account;
    std::string_view partition;
    TimeSpan span;  // From the first start to the last end.
    Tally tally;
};

// One who can count a group in place of its jobs.
struct GroupVisitor {
    // Whether jobs that lie within the span count alike, so that none of them must be divided or left out.
    std::function<bool(const TimeSpan&)> takes_whole;
    std::function<void(const JobGroup&)> visit;
};

// Whether all of the span is in the period, also if it is an instant.
inline bool holds_whole(const Period& period, const TimeSpan& span) {
    return period.since.value_or(span.from) <= span.from && (!period.until || span.to < *period.until);
}

// Sorts jobs into groups. It leaves out those that wait, and those that have no times.
class JobGrouper {
public:
    void add(const JobSummary& job);
    void each(const std::function<void(const JobGroup&)>& visit) const;

private:
    using Names = std::tuple<std::optional<std::uint32_t>, std::string, std::string, std::string>;

    std::map<Names, JobGroup, std::less<>> groups_;
};

}  // namespace sjoule
