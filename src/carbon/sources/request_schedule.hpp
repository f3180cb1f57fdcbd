#pragma once

#include <array>

#include "carbon/sources/services.hpp"

namespace sjoule {

// The time for which a service has been asked about the past.
struct FetchedPeriod {
    WallTime since;
    WallTime until;
};

// When the hub asks its service, and for what. A kind of question that fails does not hold up the others, since a plan
// may include the last day and no forecast.
class RequestSchedule {
public:
    RequestSchedule(const GridService& service, std::chrono::seconds refresh, FetchedPeriod fetched)
        : service_{service}, refresh_{refresh}, fetched_{fetched}, period_{service.longest_period} {}

    [[nodiscard]] std::optional<GridQuestion> next(WallTime now, std::optional<WallTime> earliest_job) const;
    void answered(const GridQuestion& question, WallTime now);
    void failed(const GridQuestion& question, const GridFailure& failure, WallTime now);

    [[nodiscard]] const FetchedPeriod& fetched() const { return fetched_; }

private:
    // It is a length and not an end, so that a clock that was set back does not stretch it.
    struct Pause {
        WallTime since;
        std::chrono::seconds length{};
        int failures = 0;

        [[nodiscard]] bool is_over(WallTime now) const { return now < since || now >= since + length; }
    };

    void work_round(const GridQuestion& question, WallTime now);

    const GridService& service_;
    std::chrono::seconds refresh_;
    FetchedPeriod fetched_;
    std::chrono::days period_;  // Of the next question about the past.
    bool has_failed_on_a_day_ = false;
    bool has_answered_since_ = false;
    Pause of_all_;
    std::array<Pause, 3> by_kind_{};
};

}  // namespace sjoule
