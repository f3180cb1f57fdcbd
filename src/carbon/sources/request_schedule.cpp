#include "carbon/sources/request_schedule.hpp"

#include <algorithm>

namespace sjoule {
namespace {

using Kind = GridQuestion::Kind;

// Actual values are revised for about a day, so after a longer silence the last day is not enough.
constexpr auto longest_silence = 13h;

// NESO is said to fail on a period that crosses one.
WallTime new_year(WallTime time, int years_later) {
    using namespace std::chrono;
    return sys_days{(year_month_day{floor<days>(time)}.year() + years{years_later}) / 1 / 1};
}

}  // namespace

std::optional<GridQuestion> RequestSchedule::next(WallTime now, std::optional<WallTime> earliest_job) const {
    const auto is_due = [&](Kind kind) { return by_kind_.at(static_cast<std::size_t>(kind)).is_over(now); };
    if (!of_all_.is_over(now)) return std::nullopt;
    for (const Kind kind : {Kind::forecast, Kind::last_day}) {
        if (is_due(kind)) return GridQuestion{kind, now};
    }
    if (!is_due(Kind::past)) return std::nullopt;
    if (now - fetched_.until > longest_silence) {
        const WallTime from =
            std::max(fetched_.until - std::min<std::chrono::hours>(24h, std::chrono::hours{period_} / 2),
                     new_year(fetched_.until, 0));
        return GridQuestion{Kind::past, from, std::min<WallTime>({from + period_, new_year(from, 1), now})};
    }
    const WallTime to = fetched_.since;
    if (!earliest_job || std::max<WallTime>(*earliest_job, service_.first_day) >= to) return std::nullopt;
    return GridQuestion{Kind::past, std::max<WallTime>({to - period_, new_year(to - 1ms, 0), service_.first_day}), to};
}

void RequestSchedule::answered(const GridQuestion& question, WallTime now) {
    of_all_ = {now, service_.least_pause};
    by_kind_.at(static_cast<std::size_t>(question.kind)) = {now, question.kind == Kind::past ? 0s : refresh_};
    if (question.kind == Kind::last_day) has_answered_since_ = true;
    if (question.kind == Kind::past) {
        period_ = std::min(2 * period_, service_.longest_period);
        has_failed_on_a_day_ = false;
    }
    if (question.kind == Kind::last_day && now - fetched_.until <= longest_silence) {
        fetched_ = {std::min(fetched_.since, now - 23h), now};
    } else if (question.kind == Kind::past) {
        fetched_ = {std::min(fetched_.since, question.from), std::max(fetched_.until, question.to)};
    }
}

// Energy-Charts fails for ever on any period that holds certain days. So a period that fails is halved, down to a day.
// That day is given up if it fails again after the service has answered another question, which rules out an outage.
void RequestSchedule::work_round(const GridQuestion& question, WallTime now) {
    Pause& pause = by_kind_.at(static_cast<std::size_t>(Kind::past));
    if (period_ > std::chrono::days{1}) {
        period_ /= 2;
        pause = {now, 0s};
    } else if (has_failed_on_a_day_ && has_answered_since_) {
        answered(question, now);
    } else {
        has_failed_on_a_day_ = true;
        has_answered_since_ = false;
        pause = {now, refresh_};
    }
    of_all_ = {now, service_.least_pause};
}

void RequestSchedule::failed(const GridQuestion& question, const GridFailure& failure, WallTime now) {
    if (question.kind == Kind::past && failure.status == 500) {
        work_round(question, now);
        return;
    }
    Pause& pause = by_kind_.at(static_cast<std::size_t>(question.kind));
    pause = {now, back_off(pause.failures + 1, failure, question.kind == Kind::past ? 24h : 1h), pause.failures + 1};
    of_all_ = {now, std::max(service_.least_pause, failure.asked_pause ? pause.length : 0s)};
}

}  // namespace sjoule
