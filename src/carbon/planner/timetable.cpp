#include "carbon/planner/timetable.hpp"

#include <algorithm>

namespace sjoule {
namespace {

constexpr auto longest_cell = 15min;
constexpr std::size_t most_cells = 1000;
constexpr double rounding = 1e-9;
// Waking a node takes as much energy as a job on it uses in this time: a boot of 4 minutes at full power, and later 15
// idle minutes at 30% of it. Slurm does not tell what a boot takes.
constexpr double wake_seconds = 4 * 60 + 0.3 * 15 * 60;
// Jobs that are not submitted yet will share the boots of a short job. Counted in full, those would drive it out of the
// hours in which others run, and so add boots.
constexpr double most_wake_share = 0.03;

// They hang on the slots and not on now, so that a planned start is still an edge in the next round.
std::vector<WallTime> edges_of(const IntensitySeries& forecast, WallTime now, WallTime end) {
    std::vector edges{now};
    for (const IntensitySlot& slot : forecast.during(now, end)) {
        WallTime edge = slot.from + std::max(now - slot.from, 0ms) / longest_cell * longest_cell;
        for (; edge < std::min(slot.to, end); edge += longest_cell) {
            if (edge > now) edges.push_back(edge);
        }
    }
    for (auto step = 60s; edges.size() > most_cells; step *= 2) {
        const auto in_one_step = [&](WallTime a, WallTime b) {
            return a.time_since_epoch() / step == b.time_since_epoch() / step;
        };
        edges.erase(std::unique(edges.begin(), edges.end(), in_one_step), edges.end());
    }
    edges.push_back(end);
    return edges;
}

}  // namespace

Timetable::Timetable(const IntensitySeries& forecast, WallTime now, WallTime horizon, double capacity)
    : capacity_{capacity}, integral_(1) {
    const WallTime known = forecast.known_until(now);
    horizon = std::max(horizon, now + 1s);
    times_ = edges_of(forecast, now, std::min(known, horizon));
    for (std::size_t cell = 0; cell + 1 < times_.size(); ++cell) {
        intensities_.push_back(forecast.over(times_[cell], times_[cell + 1]).mean);
    }
    times_.push_back(horizon + 1s);
    intensities_.push_back(forecast.over(std::max(now, known - 24h), known).mean);
    for (const WallTime time : times_) edges_.push_back(offset(time));
    for (std::size_t cell = 0; cell < intensities_.size(); ++cell) {
        integral_.push_back(integral_.back() + intensities_[cell] * length(cell));
    }
    taken_.resize(intensities_.size());
    starts_.resize(intensities_.size());
}

// For each of the job's nodes, from -1 to 1. Nodes boot where the load rises. A job adds no boot if it takes over nodes
// that others have just left, and it spares one if others take over its own.
double Timetable::added_boots(std::size_t first, std::size_t last, double share) const {
    if (share <= 0) return 0;
    const double left_by_others = (first == 0 ? awake_share_.value_or(1) : taken_[first - 1]) - taken_[first];
    const double taken_over = last + 1 < taken_.size() ? taken_[last + 1] - taken_[last] : 0;
    return 1 - (std::clamp(left_by_others, 0.0, share) + std::clamp(taken_over, 0.0, share)) / share;
}

std::span<const Timetable::Start> Timetable::starts(WallTime latest, Duration run, double share) {
    const double seconds = to_seconds(run);
    const double per_second = 1 / seconds;
    const double wake_share = std::min(wake_seconds * per_second, most_wake_share);
    const double needed = std::min(share, capacity_);
    const double room = capacity_ + rounding;
    const std::size_t cells = taken_.size();
    std::size_t first = 0;
    std::size_t last = 0;  // The cell in which the run ends.
    std::size_t full = 0;  // The first from its start on that lacks room.
    for (; first + 1 < cells && (first == 0 || times_[first] <= latest); ++first) {
        const double end = edges_[first] + seconds;
        while (last + 1 < cells && edges_[last + 1] < end) ++last;
        last = std::max(last, first);
        for (full = std::max(full, first); full < last && taken_[full] + needed <= room;) ++full;
        const double in_last = end - edges_[last];
        const bool fits_last = needed * in_last <= (room - taken_[last]) * length(last);
        Start& start = starts_[first];
        start.time = times_[first];
        start.cost = start.intensity = (integral_[last] - integral_[first] + intensities_[last] * in_last) * per_second;
        if (awake_share_) start.cost += added_boots(first, last, share) * wake_share * intensities_[first];
        start.fits = full >= last && fits_last;
        start.can_begin = first == last ? fits_last : full > first;
    }
    return {starts_.data(), first};
}

void Timetable::reserve(WallTime start, Duration run, double share) {
    const double from = offset(start);
    const double to = from + to_seconds(run);
    const auto after = std::upper_bound(edges_.begin() + 1, edges_.end(), from);
    for (auto cell = static_cast<std::size_t>(after - edges_.begin()) - 1; cell < taken_.size() && edges_[cell] < to;
         ++cell) {
        taken_[cell] += share * (std::min(to, edges_[cell + 1]) - std::max(from, edges_[cell])) / length(cell);
    }
}

void Timetable::keep_at_least(double share) {
    for (double& taken : taken_) taken = std::max(taken, share);
}

void Timetable::add_backlog(double share_seconds) {
    for (std::size_t cell = 0; cell < taken_.size() && share_seconds > 0; ++cell) {
        const double poured = std::clamp((capacity_ - taken_[cell]) * length(cell), 0.0, share_seconds);
        taken_[cell] += poured / length(cell);
        share_seconds -= poured;
    }
}

}  // namespace sjoule
