#pragma once

#include "jobs/totals/period.hpp"

namespace sjoule {

// The times of which there are complete records. They are in order, and days apart.
using CoveredTime = std::vector<TimeSpan>;

double seconds_in(const CoveredTime& covered);
// The share of the span that is covered. An instant has none.
double covered_share(const CoveredTime& covered, const TimeSpan& span);
CoveredTime cut_to(const CoveredTime& covered, const TimeSpan& period);

// What some rates add up to in each hour of the covered time. Hours begin on the hour in UTC.
class HourlySums {
public:
    struct Hour {
        TimeSpan span;
        double sum = 0;
    };

    // `covered` must not be empty.
    explicit HourlySums(CoveredTime covered);

    // It takes the same time however long the span is.
    void add(const TimeSpan& span, double per_second);
    [[nodiscard]] std::vector<Hour> hours() const;
    [[nodiscard]] double total() const;

private:
    void change_rate(WallTime time, double per_second);

    CoveredTime covered_;
    WallTime origin_;
    std::vector<double> within_;   // What the changes in an hour add to that hour.
    std::vector<double> changes_;  // What they add to the rate of all later hours.
};

}  // namespace sjoule
