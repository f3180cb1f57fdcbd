#include "jobs/totals/budget.hpp"

#include <algorithm>

#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

TimeSpan cycle_around(WallTime time, BudgetCycle cycle, const TimeZone& zone) {
    namespace chrono = std::chrono;
    constexpr std::array<unsigned, budget_cycle_names.size()> lengths{1, 3, 12};
    const unsigned length = lengths.at(index_of(cycle));
    const chrono::year_month_day date{chrono::floor<chrono::days>(time + zone.offset_at(to_unix_seconds(time)) * 1s)};
    const auto first = date.year() / chrono::month{(static_cast<unsigned>(date.month()) - 1) / length * length + 1} / 1;
    return {start_of_day(chrono::local_days{first}, zone),
            start_of_day(chrono::local_days{first + chrono::months{length}}, zone)};
}

// For each second, over the time of which the hub has records.
Real rate_of_use(const BudgetStatus& status) {
    const double seen = to_seconds(status.as_of - status.records_since.value_or(status.since));
    const bool has_seen_enough = seen >= least_share_for_forecast * to_seconds(status.until - status.since);
    return status.used && status.is_current() && has_seen_enough ? Real{*status.used / seen} : std::nullopt;
}

}  // namespace

std::string Budget::id() const {
    const std::string period =
        every ? std::string{name_of(*every)} : format_timestamp(WallTime{since.time_since_epoch()}).substr(0, 10);
    return account + '/' + std::string{name_of(unit)} + '/' + period;
}

std::optional<TimeSpan> period_of(const Budget& budget, const Period& asked, const TimeZone& zone, WallTime now) {
    if (budget.every) {
        const WallTime last = asked.until ? std::min(*asked.until - 1ms, now) : now;
        return cycle_around(std::max(last, asked.since.value_or(last)), *budget.every, zone);
    }
    const TimeSpan span{start_of_day(budget.since, zone), start_of_day(budget.until, zone)};
    const bool overlaps = (!asked.since || *asked.since < span.to) && (!asked.until || span.from < *asked.until);
    return overlaps ? std::optional{span} : std::nullopt;
}

double BudgetStatus::elapsed_share() const {
    return std::clamp(to_seconds(as_of - since) / to_seconds(until - since), 0.0, 1.0);
}

Real BudgetStatus::forecast() const {
    const Real rate = rate_of_use(*this);
    return rate && used ? Real{*used + *rate * to_seconds(until - as_of)} : std::nullopt;
}

std::optional<WallTime> BudgetStatus::used_up_at() const {
    const Real rate = rate_of_use(*this);
    if (!rate || !used || *used >= allowance || forecast() <= allowance) return std::nullopt;
    return as_of + std::llround((allowance - *used) / *rate) * 1s;
}

}  // namespace sjoule
