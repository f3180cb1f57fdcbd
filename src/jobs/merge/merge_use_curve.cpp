#include "jobs/merge/merge_use_curve.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// A reading this near to a time counts as made at that time.
constexpr Duration same_moment = 100ms;

constexpr std::array metric_of_part{Metric::cpu_joules, Metric::dram_joules, Metric::gpu_joules, Metric::rest_joules};

UseSoFar with_readings(const Use& use, WallTime time, WallTime before, WallTime after) {
    if (time - before <= same_moment || after - time <= same_moment) return {use, time, time};
    return {use, before, after};
}

UseSoFar use_at(const PhaseMark& mark) {
    const EnergyShare& energy = mark.energy;
    Use use;
    for (std::size_t i = 0; i < use.by_part.size(); ++i) {
        use.by_part.at(i) = to_joules(energy.by_part.at(i).value_or(Microjoules{}));
        use.by_quality.at(i) = to_joules(energy.by_quality.at(i).value_or(Microjoules{}));
    }
    use.held = to_joules(energy.held);
    use.covered = to_seconds(energy.covered);
    use.covered_whole = to_seconds(energy.covered_whole);
    use.gpu_busy = to_seconds(mark.gpu_busy);
    use.gpu_watched = to_seconds(mark.gpu_watched);
    using std::chrono::milliseconds;
    return with_readings(use, mark.at, mark.at - std::chrono::floor<milliseconds>(mark.since_reading),
                         mark.at + std::chrono::floor<milliseconds>(mark.until_reading));
}

// How much of `growth`, which is known for the whole of `from` to `to`, had come by `time`. What the curves do not
// explain is spread over the time for which they are unknown.
double share_by(const std::vector<GrowthCurve>& curves, double growth, WallTime from, WallTime time, WallTime to) {
    std::array<double, 2> amounts{};
    std::array<double, 2> unknown{};
    for (const GrowthCurve& curve : curves) {
        const std::array knots{curve.at(from), curve.at(time), curve.at(to)};
        for (std::size_t side = 0; side < amounts.size(); ++side) {
            amounts.at(side) += knots.at(side + 1).amount - knots.at(side).amount;
            unknown.at(side) += knots.at(side + 1).unknown_seconds - knots.at(side).unknown_seconds;
        }
    }
    const double all_unknown = unknown[0] + unknown[1];
    const double rest = all_unknown > 0 ? std::max(growth - amounts[0] - amounts[1], 0.0) : 0;
    const double all = amounts[0] + amounts[1] + rest;
    if (all <= 0) return to_seconds(time - from) / to_seconds(to - from);
    return std::clamp((amounts[0] + (rest > 0 ? rest * unknown[0] / all_unknown : 0)) / all, 0.0, 1.0);
}

}  // namespace

void GrowthCurve::add(WallTime end, Real amount) {
    const Knot last = knots_.back();
    if (end <= last.at) return;
    knots_.push_back(
        {end, last.amount + amount.value_or(0), last.unknown_seconds + (amount ? 0 : to_seconds(end - last.at))});
}

GrowthCurve::Knot GrowthCurve::at(WallTime time) const {
    const auto after = std::ranges::upper_bound(knots_, time, {}, &Knot::at);
    if (after == knots_.begin()) return knots_.front();
    if (after == knots_.end()) return knots_.back();
    const Knot& before = *std::prev(after);
    const double share = to_seconds(time - before.at) / to_seconds(after->at - before.at);
    return {time, std::lerp(before.amount, after->amount, share),
            std::lerp(before.unknown_seconds, after->unknown_seconds, share)};
}

std::pair<WallTime, WallTime> GrowthCurve::knots_around(WallTime time) const {
    const auto after = std::ranges::upper_bound(knots_, time, {}, &Knot::at);
    if (after == knots_.begin() || after == knots_.end()) return {time, time};
    return {std::prev(after)->at, after->at};
}

UseCurve::UseCurve(const NodeUsage& part, const MergeContext& context) : part_{part}, context_{context} {
    fixed_.emplace_back(part.first_seen, UseSoFar{{}, part.first_seen, part.first_seen});
    const auto fix = [&](const PhaseMark& mark) {
        fixed_.emplace_back(std::max(mark.at, fixed_.back().first), use_at(mark));
    };
    std::ranges::for_each(part.marks, fix);
    fix(totals_of(part));
}

void UseCurve::take_series(const Series& series) {
    const auto* part = std::ranges::find(metric_of_part, series.metric);
    const bool is_busy = series.metric == Metric::gpu_busy_percent;
    if (part == metric_of_part.end() && !is_busy) return;
    Curves& curves = is_busy ? gpu_busy_ : energy_by_part_.at(static_cast<std::size_t>(part - metric_of_part.begin()));
    GrowthCurve& curve = curves.emplace_back(part_.first_seen);
    curve.add(series.start, std::nullopt);
    WallTime start = series.start;
    for (const Point& point : series.points) {
        const double seconds = to_seconds(point.end - std::exchange(start, point.end));
        const Real value = real(point.value);
        curve.add(point.end, value && is_busy ? Real{*value / 100 * seconds} : value);
    }
    curve.add(part_.until, std::nullopt);
}

// A quarter hour has only a total, so each part of the hardware is taken to follow that.
void UseCurve::take_quarters(const std::map<WallTime, Microjoules>& quarters) {
    if (quarters.empty() || total().joules() <= 0) return;
    for (std::size_t i = 0; i < energy_by_part_.size(); ++i) {
        GrowthCurve curve{part_.first_seen};
        for (const auto& [start, energy] : quarters) {
            curve.add(start, std::nullopt);
            curve.add(std::min<WallTime>(start + quarter_hour, part_.until),
                      std::max(to_joules(energy), 0.0) * total().by_part.at(i) / total().joules());
        }
        curve.add(part_.until, std::nullopt);
        energy_by_part_.at(i) = {curve};
    }
}

void UseCurve::read_curves() {
    if (std::exchange(has_read_curves_, true)) return;
    std::optional<WallTime> first_point;
    for (const Series& series : context_.series_of ? context_.series_of(part_) : std::vector<Series>{}) {
        take_series(series);
        if (is_energy(series.metric)) lower_to(first_point, std::optional{series.start});
    }
    // The hub deletes the oldest series first.
    const bool has_whole_series = first_point && *first_point - part_.first_seen < quarter_hour;
    if (!has_whole_series && context_.quarters_of) take_quarters(context_.quarters_of(part_));
}

UseSoFar UseCurve::at(WallTime time) {
    if (time <= fixed_.front().first) return {{}, time, time};
    if (time >= fixed_.back().first) return {total(), time, time};
    const auto next = std::ranges::lower_bound(fixed_, time, {}, [](const auto& point) { return point.first; });
    const auto& [from, first] = *std::prev(next);
    const auto& [to, last] = *next;
    if (time == to) return last;

    read_curves();
    const double by_time = to_seconds(time - from) / to_seconds(to - from);
    Use use = first.use;
    use.combine(last.use, [&](double& amount, double later) { amount = std::lerp(amount, later, by_time); });

    const auto follow = [&](const Curves& curves, double earlier, double later) {
        return std::lerp(earlier, later, share_by(curves, later - earlier, from, time, to));
    };
    std::optional<WallTime> before;
    std::optional<WallTime> after;
    for (std::size_t i = 0; i < use.by_part.size(); ++i) {
        use.by_part.at(i) = follow(energy_by_part_.at(i), first.use.by_part.at(i), last.use.by_part.at(i));
        for (const GrowthCurve& curve : energy_by_part_.at(i)) {
            const auto [earlier, later] = curve.knots_around(time);
            lower_to(before, std::optional{earlier});
            raise_to(after, std::optional{later});
        }
    }
    use.gpu_busy = follow(gpu_busy_, first.use.gpu_busy, last.use.gpu_busy);
    if (const double growth = last.use.joules() - first.use.joules(); growth > 0) {
        const double by_energy = (use.joules() - first.use.joules()) / growth;
        for (std::size_t i = 0; i < use.by_quality.size(); ++i)
            use.by_quality.at(i) = std::lerp(first.use.by_quality.at(i), last.use.by_quality.at(i), by_energy);
    }
    UseSoFar found = with_readings(use, time, std::max(before.value_or(from), first.read_before),
                                   std::min(after.value_or(to), last.read_after));
    const bool is_near_fixed = time - from <= same_moment || to - time <= same_moment;
    found.knows_gpu_use = is_near_fixed || !gpu_busy_.empty() || total().gpu_watched <= 0;
    return found;
}

}  // namespace sjoule
