#pragma once

#include "jobs/totals/calendar.hpp"
#include "jobs/totals/tally.hpp"
#include "jobs/totals/tariff.hpp"

namespace sjoule {

// Divides a job's tally over time. Its energy goes by its time and size, and its carbon and cost by the grid's
// intensity and the price too.
class TallyDivider {
public:
    struct Slice {
        std::int64_t key = 0;
        double share = 0;
        double carbon_share = 0;
        Real price{};  // The mean of a kWh in it. Empty where it is that of the whole.
    };

    TallyDivider(TimeZone zone, IntensitySeries grid, std::shared_ptr<const PriceSeries> prices)
        : calendar_{std::move(zone)}, grid_{std::move(grid)}, prices_{std::move(prices)} {}

    [[nodiscard]] double carbon_share(const JobSummary& job, const Portion& portion) const;
    // Empty where it is that of the whole job.
    [[nodiscard]] Real price_in(const JobSummary& job, const Portion& portion) const;
    // The result lasts until the next call.
    const std::vector<Slice>& divide(const JobSummary& job, const TimeSpan& span, CalendarUnit unit);
    [[nodiscard]] const TimeZone& zone() const { return calendar_.zone(); }
    Calendar& calendar() { return calendar_; }

private:
    void add_slices(const TimeSpan& part, CalendarUnit unit, double weight);
    void price_slices(const JobSummary& job, const TimeSpan& span, CalendarUnit unit);

    Calendar calendar_;
    IntensitySeries grid_;
    std::shared_ptr<const PriceSeries> prices_;
    std::vector<Slice> slices_;
};

}  // namespace sjoule
