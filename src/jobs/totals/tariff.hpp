#pragma once

#include <functional>
#include <memory>

#include "core/model/intensity.hpp"
#include "core/model/price_entry.hpp"
#include "jobs/totals/period.hpp"

namespace sjoule {

// The price of a kWh at every time: that of its slot, or else of the last entry that matches, or else the usual one.
// The time that a mean takes does not grow with the length of its span.
class PriceSeries {
public:
    // Each slot has its price in place of an intensity.
    PriceSeries(const std::vector<PriceEntry>& entries, const TimeZone& zone, Real usual_price,
                IntensitySlots slots = {});

    // Weighted by time. It is empty unless all of the span has a price.
    [[nodiscard]] Real mean(const TimeSpan& span) const;
    // Weighted by what the job held, over a part of its run.
    [[nodiscard]] Real mean_for(const JobRecord& job, const TimeSpan& part) const;
    // Over all of its run.
    [[nodiscard]] Real mean_for(const JobRecord& job) const;
    // It changes with any price in the span, and not with the slots outside it.
    [[nodiscard]] std::uint64_t fingerprint(const TimeSpan& span) const;

private:
    // A time in which neither the clocks nor the entries in force change, so that each week is like the last.
    struct Era {
        WallTime from;
        std::chrono::seconds offset{};
        std::size_t week = 0;
    };

    [[nodiscard]] Real price_ms_by_entries(const TimeSpan& span) const;

    IntensitySeries slots_;
    std::vector<Era> eras_;
    std::vector<IntensitySeries> weeks_;  // Their times count from the start of Monday.
    std::uint64_t entries_fingerprint_ = 0;
};

// The prices of a site where they vary by time. They can change while a program runs, since a file of them grows.
class Tariff {
public:
    using Read = std::function<std::shared_ptr<const PriceSeries>()>;

    // It knows no price. So a program that has not read the prices gives no cost, rather than a wrong one.
    Tariff() = default;
    explicit Tariff(Read read) : read_{std::move(read)} {}
    explicit Tariff(const std::shared_ptr<const PriceSeries>& prices) : read_{[prices] { return prices; }} {}

    // As they are now. It is null if they are unknown.
    [[nodiscard]] std::shared_ptr<const PriceSeries> prices() const { return read_ ? read_() : nullptr; }

private:
    Read read_;
};

}  // namespace sjoule
