#pragma once

#include <map>

#include "jobs/totals/period.hpp"

namespace sjoule {

// If no job runs for longer, the records are missing or the cluster was shut down.
constexpr std::chrono::days longest_lull{7};

// Finds the times that a cluster's records reach over. Its memory grows with the days, and not with the jobs.
class RecordedTime {
public:
    void add(const TimeSpan& span);
    // They are in order, and more than the longest lull apart.
    [[nodiscard]] std::vector<TimeSpan> spans() const;

private:
    std::map<std::chrono::sys_days, TimeSpan> by_first_day_;
};

double seconds_in_both(const TimeSpan& first, const TimeSpan& second);
double seconds_in_both(const std::vector<TimeSpan>& spans, const TimeSpan& other);

}  // namespace sjoule
